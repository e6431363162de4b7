// Each parser, fed any bytes. It may refuse them with a message, and may do nothing worse.
#pragma once

#include <string_view>

namespace mortise::fuzz {

/// The targets are named as the folders of inputs/. False if the input is refused.
bool is_accepted(std::string_view target, std::string_view input);

} // namespace mortise::fuzz
