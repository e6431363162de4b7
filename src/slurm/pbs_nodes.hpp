// slurmctld's nodes and partitions, as the PBS commands see them.
#pragma once

#include "pbs/node_layouts.hpp"
#include "pbs/queue_layouts.hpp"

namespace mortise::slurm {

/// Each has a slot for every CPU, and no tenants yet.
std::vector<pbs::Node> all_nodes();

/// The default one first.
std::vector<pbs::QueueStatus> all_queues();

} // namespace mortise::slurm
