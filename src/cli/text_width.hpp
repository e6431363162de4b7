// The columns that UTF-8 takes on a terminal, whatever the locale.
#pragma once

#include <string_view>

namespace mortise::cli {

std::size_t width_of(std::string_view text);

/// The longest start of `text` that fits. A letter keeps its accents.
std::string_view cut_to_width(std::string_view text, std::size_t width);

} // namespace mortise::cli
