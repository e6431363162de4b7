#pragma once

#include "why/explanation.hpp"
#include "why/start_check.hpp"

namespace mortise::why {

/// The change that gives up least, and with which the job would start now. Empty if there is none.
/// Without `anew`, it tries only a shorter time.
std::optional<Remedy> smallest_change(const StartCheck& start_check, const Job& job,
                                      const TrialRequest& trial,
                                      const std::optional<Resubmission>& anew);

} // namespace mortise::why
