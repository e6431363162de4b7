// The keep policy: no job takes the cores and memory that a node keeps for devices of other jobs.
#pragma once

#include "keep/counters.hpp"
#include "request/queue_settings.hpp"

namespace mortise {

/// What to add to a request. A zero leaves the request's own figure.
struct KeepPlan {
    std::string excluded_nodes;
    Mebibytes memory_per_cpu = 0;
    /// An even layout, for a job whose cost would otherwise depend too much on Slurm's choice.
    std::uint64_t nodes = 0;
    std::uint64_t tasks_per_node = 0;
    std::uint64_t tasks = 0;         ///< in place of --ntasks-per-gpu
    bool hides_tasks = false;        ///< Slurm is to see one on each node
    std::uint64_t cpus_per_task = 0; ///< of that one
    /// These lists stand in place of the request's, and of what it counts for each GPU but memory.
    bool replaces_gres = false;
    std::vector<Gres> gres_per_job;
    std::vector<Gres> gres_per_node;
    std::vector<Gres> gres_per_task;
};

/// With tasks for its bare CPUs, which could otherwise be on any node.
Request with_all_tasks(Request request);

/// Whether any of the queues in a comma list keeps something.
bool runs_beside_kept(const ShapeIndex& index, std::string_view queues);

/// For a job that names no memory, where Slurm has no default: so little that memory runs out no
/// sooner than cores.
Mebibytes default_memory_per_cpu(const ShapeIndex& index, const std::string& queues);

/// Throws if the job could run only on what is kept. What no node could hold is left to Slurm.
KeepPlan plan_keep(const ShapeIndex& index, const KeepCounters& keep_counters, Request request,
                   const QueueSettings& settings = {});

} // namespace mortise
