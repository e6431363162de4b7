// Telling a bad card from a bad image, and finding out when a bad card works again.
#pragma once

#include "fpga/node/locked_card.hpp"

namespace mortise::fpga {

/// Whether some card of the cluster holds the image of that digest.
using LoadedElsewhere = std::function<bool(const std::string&)>;

/// For an idle card that has failed a load. It leaves service if the image works on another card,
/// or if it also fails an image that is known to work. Without evidence, it stays as it is.
void judge(LockedCard& card, const LoadedElsewhere& is_loaded_elsewhere);

/// An idle card that is out of service returns once it does what it failed to. The pauses between
/// the tries grow, up to an hour.
void try_again(LockedCard& card);

} // namespace mortise::fpga
