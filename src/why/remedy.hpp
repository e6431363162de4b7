// A change with which a waiting job would start now.
#pragma once

#include "why/explanation.hpp"
#include "why/start_check.hpp"

namespace mortise::why {

/// To another queue, with nothing less.
std::optional<Remedy> best_move(const StartCheck& start_check, const Job& job, const Wish& wish,
                                const Sources& sources);

/// The one that harms it least, and costs no more than is committed for it. Empty if there is none.
std::optional<Remedy> best_change(const StartCheck& start_check, const Job& job, const Wish& wish,
                                  const Sources& sources);

} // namespace mortise::why
