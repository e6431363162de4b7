// A card's way from one job to the next, on which nothing may pass between users.
#pragma once

#include "fpga/node/locked_card.hpp"

namespace mortise::fpga {

/// Gives a job a card that is well. Throws CardFailure otherwise.
void admit(LockedCard& card, std::uint32_t job);

/// Rids it of other users' designs and data. With `will_load`, the caller is about to write over
/// the design. Throws if that cannot be removed.
void hand_over(LockedCard& card, std::uint32_t uid, bool will_load);

/// Resets it and clears its errors, once its job has ended.
void release(LockedCard& card);

} // namespace mortise::fpga
