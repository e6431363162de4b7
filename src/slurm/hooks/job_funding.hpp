// The budgets' part of a job's record, and the hold that goes with it.
#pragma once

#include "budget/protocol/funding.hpp"
#include "slurm/compat/release.hpp"

#include <functional>

namespace mortise::slurm {

budget::Funding funding_of(const void* record);

void hold_for_funds(job_desc_msg_t& job, budget::Funding& funding);

/// Lets Slurm make only the part of a hold or release that leaves a job without funds held.
void filter_hold(job_desc_msg_t& changes, void* record, std::uint32_t caller);

/// For a job whose prolog has answered that it would take time. A thread asks `may_launch`, and
/// then lets it go on, or has it requeued or cancelled, free of charge.
void end_prolog_later(const void* record, std::function<bool()> may_launch);

} // namespace mortise::slurm
