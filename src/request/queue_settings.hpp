// The settings by which slurmctld completes a request. It applies them only after job_submit, so
// whoever plans or prices a job must apply them first.
#pragma once

#include "request/request.hpp"

#include <span>

namespace mortise {

/// A size of zero is not set.
struct MemoryAmount {
    Mebibytes size = 0;
    bool per_cpu = false; ///< or else for each node

    bool operator==(const MemoryAmount&) const = default;
};

/// A partition's own, or else the cluster's. A count of zero is not set.
struct QueueSettings {
    std::string name;
    MemoryAmount default_memory;  ///< DefMemPerCPU or DefMemPerNode
    MemoryAmount max_memory;      ///< MaxMemPerCPU or MaxMemPerNode
    Mebibytes memory_per_gpu = 0; ///< DefMemPerGPU
    std::uint64_t cpus_per_gpu = 0;
    bool one_task_per_core = false;
    bool exclusive = false; ///< OverSubscribe=EXCLUSIVE, or select/linear
    std::uint64_t default_minutes = 0;
    std::uint64_t max_minutes = 0;
    /// How this release of Slurm applies them.
    bool limits_gpu_cpus = false;    ///< as in a Request
    bool spreads_added_cpus = false; ///< those for memory, evenly among the job's tasks

    /// The most that a node may give a job with so many CPUs there.
    [[nodiscard]] Mebibytes most_memory(std::uint64_t cpus) const;
    bool operator==(const QueueSettings&) const = default;
};

/// For a job in a comma list of queues: the defaults of the first, and the limits of all.
QueueSettings settings_for(std::span<const QueueSettings> known, std::string_view queues);

bool names_memory(const Request& request);

/// With the defaults for what it leaves open, and with the CPUs that its memory takes.
Request completed(Request request, const QueueSettings& settings);

/// With the time limits that its queues have in slurmctld.
Site following(Site site, std::span<const QueueSettings> live);

} // namespace mortise
