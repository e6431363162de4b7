// Command lines as TORQUE reads them, with GNU getopt: options may follow operands.
#pragma once

#include "pbs/core/words.hpp"

#include <algorithm>
#include <optional>

namespace mortise::pbs {

struct Option {
    char letter = 0;
    std::string value;
};

struct Arguments {
    std::vector<Option> options;
    Words operands;
    Words command; ///< what follows "--"

    /// `letters` as for getopt: after a "+", the first operand starts `command`. Throws a usage
    /// failure that names any other.
    Arguments(const Words& words, std::string_view letters);

    [[nodiscard]] bool has(char letter) const { return last(letter).has_value(); }
    [[nodiscard]] bool has_any(std::string_view letters) const {
        return std::ranges::any_of(letters, [this](char letter) { return has(letter); });
    }
    [[nodiscard]] std::optional<std::string> last(char letter) const;
    /// For a command to which "--" only ends the options.
    [[nodiscard]] Words all_operands() const;
};

/// Throws a usage failure unless the value is made of `allowed`.
void check_letters(const Option& option, std::string_view allowed);

} // namespace mortise::pbs
