// Slurm lays a step's tasks round the sockets, and hands out its GPUs in order, so that half the
// ranks get a GPU on another socket. A task cannot change its GPUs, but it can move to their cores.
#pragma once

#include "site/site.hpp"

namespace mortise {

/// Set by srun for a step whose user has left all binding to Slurm.
inline constexpr const char* binds_ranks_variable = "SLURM_MORTISE_BIND";

/// What a step has of one node. GPUs go by their positions in its Hardware.
struct StepShare {
    std::set<unsigned> cores;
    std::vector<std::size_t> gpus;
    std::uint64_t cpus_per_task = 1;
};

/// The cores of a task with `own` of the step's GPUs. Each GPU has an equal part of the step's
/// cores that are nearest to it. Empty if the task has them all, or if some task would lose CPUs by
/// that.
std::set<unsigned> cores_for_task(const Hardware& hardware, const StepShare& step,
                                  const std::vector<std::size_t>& own);

} // namespace mortise
