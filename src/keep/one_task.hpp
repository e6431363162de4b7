// Beside any GRES, and so beside counters, cons_tres trims a node to its tasks' CPUs. It then drops
// those of --cpus-per-gpu and --mincpus, and loses a thread of tasks that do not fill whole cores.
// None of that happens to a job that Slurm sees as one task on each node.
#pragma once

#include "keep/keep_plan.hpp"

namespace mortise {

bool has_odd_tasks(const Request& request, const Candidates& candidates);

/// For a job that needs counters. Empty if it does not need this, or no even layout suits it.
std::optional<KeepPlan> plan_as_one_task(const Request& request, const Candidates& candidates,
                                         const KeepCounters& keep_counters);

/// The most CPUs that Slurm's record of one task can hold.
inline constexpr std::uint64_t most_task_cpus = 32768;

} // namespace mortise
