#pragma once

#include "why/explanation.hpp"
#include "why/start_check.hpp"

namespace mortise::why {

/// The change that gives up least, and with which the job would start now. Empty if there is none.
std::optional<Remedy> smallest_change(const StartCheck& start_check, const Job& job,
                                      const TrialRequest& trial);

} // namespace mortise::why
