#include "util/pattern.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <regex.h>

#include <array>
#include <memory>

namespace mortise {

std::optional<std::string> first_match(const std::string& pattern, const std::string& text) {
    regex_t compiled{};
    if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NEWLINE) != 0)
        throw Error("{} is not a regular expression: write it as for grep -E", quote(pattern));
    const std::unique_ptr<regex_t, decltype(&regfree)> owner(&compiled, regfree);
    std::array<regmatch_t, 2> matches{};
    if (regexec(&compiled, text.c_str(), matches.size(), matches.data(), 0) != 0)
        return std::nullopt;
    const regmatch_t& match = matches[1].rm_so >= 0 ? matches[1] : matches[0];
    return std::string(text.begin() + match.rm_so, text.begin() + match.rm_eo);
}

} // namespace mortise
