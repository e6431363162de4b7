// Who holds what: the site's nodes joined with Slurm's record of the running jobs.
#pragma once

#include "site/site.hpp"
#include "slurm/controller.hpp"

#include <map>

namespace mortise::cli {

struct DeviceUse {
    unsigned index = 0; ///< Slurm's
    std::string type;
    Vendor vendor = Vendor::nvidia;
    const slurm::ActiveJob* holder = nullptr;
    bool stranded = false; ///< idle, with no core or memory left to run a job on it
};

struct Holder {
    const slurm::ActiveJob* job = nullptr;
    unsigned cores = 0;
};

/// One socket of a node.
struct BlockUse {
    unsigned cores_held = 0;
    std::vector<DeviceUse> gpus;
    std::vector<DeviceUse> fpgas;
    std::vector<Holder> holders;
};

struct NodeUse {
    slurm::NodeStatus status;
    const Hardware* hardware = nullptr;
    Share share = Share::cores;
    std::optional<Keep> kept; ///< in all, for the devices that are idle
    std::vector<BlockUse> blocks;
};

/// The result points into `site` and `jobs`, and is in the order of the site file.
std::vector<NodeUse> occupancy(const Site& site, const std::vector<slurm::NodeStatus>& nodes,
                               const std::vector<slurm::ActiveJob>& jobs);

} // namespace mortise::cli
