// Chooses a job's price in counters, and the layout for which that price is right.
#pragma once

#include "keep/keep_plan.hpp"

namespace mortise {

/// Throws if the job could run only on what is kept.
KeepPlan choose_layout(const Request& request, const Candidates& candidates,
                       const KeepCounters& keep_counters);

/// The request with its GPUs, if they divide, and perhaps its tasks spread evenly over `nodes`.
Request spread_evenly(const NodeFootprint& footprint, std::uint64_t nodes, bool with_tasks = true);

/// Puts the counts for each node that `spread_evenly` added to `asked` before the plan's counters.
void add_spread_devices(const Request& asked, const Request& even, KeepPlan& plan);

} // namespace mortise
