// Extended regular expressions, as grep -E has them.
#pragma once

#include <optional>
#include <string>

namespace mortise {

/// What the first group matched, or without one the whole. `^` and `$` match at every line.
/// Throws if the pattern is malformed.
std::optional<std::string> first_match(const std::string& pattern, const std::string& text);

} // namespace mortise
