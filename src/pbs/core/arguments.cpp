#include "pbs/core/arguments.hpp"

#include "pbs/core/failure.hpp"
#include "util/strings.hpp"

#include <getopt.h>

#include <algorithm>

namespace mortise::pbs {

Arguments::Arguments(const Words& words, std::string_view letters) {
    Words copy{"pbs"};
    copy.insert(copy.end(), words.begin(), words.end());
    std::vector<char*> pointers(copy.size() + 1);
    std::ranges::transform(copy, pointers.begin(), [](std::string& word) { return word.data(); });
    // "-" returns operands in their place, and ":" leaves the complaints to us.
    const std::string specification = letters.starts_with('+')
                                          ? fmt::format("+:{}", letters.substr(1))
                                          : fmt::format("-:{}", letters);
    const option no_long_options{};
    optind = 0;
    for (int letter = 0;
         (letter = getopt_long(static_cast<int>(copy.size()), pointers.data(),
                               specification.c_str(), &no_long_options, nullptr)) != -1;) {
        const std::string culprit = optopt != 0 ? std::string{'-', static_cast<char>(optopt)}
                                                : copy[static_cast<std::size_t>(optind) - 1];
        if (letter == '?')
            throw Failure(Code::usage, "there is no option {}", quote(culprit));
        if (letter == ':')
            throw Failure(Code::usage, "option {} needs a value", culprit);
        if (letter == 1)
            operands.emplace_back(optarg);
        else
            options.push_back({static_cast<char>(letter), optarg != nullptr ? optarg : ""});
    }
    command.assign(copy.begin() + optind, copy.end());
}

std::optional<std::string> Arguments::last(char letter) const {
    const auto found = std::ranges::find(options.rbegin(), options.rend(), letter, &Option::letter);
    return found != options.rend() ? std::optional(found->value) : std::nullopt;
}

Words Arguments::all_operands() const {
    Words all = operands;
    all.insert(all.end(), command.begin(), command.end());
    return all;
}

void check_letters(const Option& option, std::string_view allowed) {
    if (option.value.empty() || option.value.find_first_not_of(allowed) != std::string::npos)
        throw Failure(Code::usage, "illegal -{} value: {} is not made of the letters {}",
                      option.letter, quote(option.value), allowed);
}

} // namespace mortise::pbs
