// slurmctld's nodes and partitions, as the PBS commands see them.
#pragma once

#include "pbs/core/node_format.hpp"
#include "pbs/core/queue_format.hpp"

namespace mortise::slurm {

/// Each has a slot for every CPU, and no tenants yet.
std::vector<pbs::Node> all_nodes();

/// The default one first.
std::vector<pbs::QueueStatus> all_queues();

} // namespace mortise::slurm
