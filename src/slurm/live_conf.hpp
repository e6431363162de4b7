// The controller as it is now, as the lines of slurm.conf that would declare it.
#pragma once

#include "adopt/conf_file.hpp"
#include "slurm/controller.hpp"

namespace mortise::slurm {

/// With only what a site file has words for.
std::vector<adopt::ConfLine> live_nodes_and_queues(const Controller& controller);

/// With all that Mortise depends on.
std::vector<adopt::ConfLine> live_conf(const Controller& controller);

} // namespace mortise::slurm
