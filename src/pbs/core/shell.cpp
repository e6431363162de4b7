#include "pbs/core/shell.hpp"

#include "util/strings.hpp"

#include <fmt/format.h>

namespace mortise::pbs {

std::string shell_for(std::string_view list, std::string_view host) {
    std::string for_any;
    for (const std::string_view item : split(list, ",")) {
        const auto at = item.find('@');
        if (at == std::string_view::npos)
            for_any = item;
        else if (item.substr(at + 1, item.find('.', at) - at - 1) == host)
            return std::string(item.substr(0, at));
    }
    return for_any;
}

bool is_shell(std::string_view program) {
    return program.substr(0, program.find_last_not_of("0123456789") + 1).ends_with("sh");
}

Words interpreter_of(std::string_view script, const std::string& otherwise) {
    const std::string_view line =
        script.starts_with("#!") ? trim(script.substr(2, script.find('\n') - 2)) : "";
    if (line.empty())
        return {otherwise};
    const auto blank = line.find_first_of(" \t");
    Words words{std::string(line.substr(0, blank))};
    if (blank != std::string_view::npos)
        words.emplace_back(trim(line.substr(blank)));
    return words;
}

std::string exec_line(const Words& command, std::string_view first, std::string_view last) {
    return fmt::format("exec /usr/bin/env PATH={}\"$PATH\":{} {} </dev/null\n",
                       first.empty() ? "" : shell_word(first) + ":", shell_word(last),
                       shell_words(command));
}

} // namespace mortise::pbs
