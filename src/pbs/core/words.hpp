// Words as a shell splits and quotes them, without any expansion.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mortise::pbs {

using Words = std::vector<std::string>;

/// Honours quotes and backslashes. Throws if a quote is left open.
Words split_words(std::string_view text);

} // namespace mortise::pbs
