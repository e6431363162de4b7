// The controller as it is now, as the lines of slurm.conf that would declare it.
#pragma once

#include "slurm/client/controller.hpp"
#include "slurmconf/conf_file.hpp"

namespace mortise::slurm {

/// With only what a site file has words for.
std::vector<slurmconf::ConfLine> live_nodes_and_queues(const Controller& controller);

/// With all that Mortise depends on.
std::vector<slurmconf::ConfLine> live_conf(const Controller& controller);

} // namespace mortise::slurm
