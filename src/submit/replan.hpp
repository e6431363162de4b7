// `scontrol update` of where a waiting job may run, or of its memory.
#pragma once

#include "submit/record.hpp"
#include "submit/update_guard.hpp"

namespace mortise {

/// A job as slurmctld has it.
struct StoredJob {
    std::string queues;     ///< the comma list of all its partitions
    QueueSettings settings; ///< of those
    std::string admin_comment;
    std::string excluded_nodes;
    std::string tres_per_job;
    std::string tres_per_node;
    std::string tres_per_task;
    std::uint64_t tasks = 0;
    MemoryAmount memory;
    std::uint32_t owner = 0;
    bool waits = false;
};

/// What Slurm is to make of the update. Whatever is empty stays as it is.
struct Replan {
    Submitted submitted; ///< for the job's record
    std::string excluded_nodes;
    std::optional<MemoryAmount> memory;
    std::optional<std::vector<Gres>> counters_per_node;
    std::optional<std::vector<Gres>> counters_per_task;
};

/// Plans the job again from its stored request. `settings` are of the queues that it will be in.
/// Empty if this is no such update, which check_update must then judge. Throws if the job could
/// not run, or only with other tasks: Slurm lets only operators change those.
std::optional<Replan> replan(const ShapeIndex& index, const StoredJob& job, const Update& update,
                             const QueueSettings& settings, SelectQuirks quirks);

} // namespace mortise
