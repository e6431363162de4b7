// Who holds what: the site's nodes joined with Slurm's record of the running jobs.
#pragma once

#include "site/block.hpp"
#include "status/snapshot.hpp"

#include <map>

namespace mortise::status {

struct DeviceUse : Device {
    unsigned index = 0; ///< Slurm's
    const Job* holder = nullptr;
    bool stranded = false; ///< idle, with no core or memory left to run a job on it
};

struct Holder {
    const Job* job = nullptr;
    unsigned cores = 0;
};

struct BlockUse : Block {
    unsigned cores_held = 0;
    std::vector<DeviceUse> devices; ///< kind by kind
    /// Of the cores that are not held. They belong to no socket, and are shown near their devices.
    unsigned cores_kept = 0;
    std::vector<Holder> holders;
    unsigned cores_borrowed =
        0; ///< of those that are held, by jobs that a device job would preempt
};

struct NodeUse {
    NodeStatus status;
    const Hardware* hardware = nullptr;
    Share share = Share::cores;
    std::optional<Keep> kept; ///< in all, for the devices that are idle
    std::vector<BlockUse> blocks;
    std::uint64_t shards_held =
        0; ///< by the jobs, since on Slurm 22.05 a node counts only their GPUs

    std::uint64_t cores_reserved = 0; ///< idle, in a reservation of only some cores
    Mebibytes memory_borrowed = 0;
    std::vector<const Job*> suspended; ///< which hold no core, but their memory and counters

    [[nodiscard]] bool takes_jobs() const { return status.takes_jobs(); }
    [[nodiscard]] bool is_empty() const;
    [[nodiscard]] std::uint64_t free_cores() const;
    /// With what a device job would take back from those that borrow it.
    [[nodiscard]] Mebibytes memory_for_devices() const;
    /// "held", "free", "stranded", "unavailable", or "unused" in a block whose job did not ask for
    /// it.
    [[nodiscard]] std::string_view state_of(const BlockUse& block, const DeviceUse& device) const;
};

/// It holds what is held by jobs that the caller may not see.
const Job& unseen_job();

/// The result points into `site` and `snapshot`, and is in the order of the site file.
std::vector<NodeUse> occupancy(const Site& site, const Snapshot& snapshot);

} // namespace mortise::status
