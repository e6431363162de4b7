// slurmctld's own partitions and nodes, as they are at this moment.
#pragma once

#include "request/queue_settings.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

/// Those that it names, or the one that Slurm will give it.
std::string queues_of(const job_desc_msg_t& job);

/// Whether it names a reservation of only some cores.
bool reserves_cores(const job_desc_msg_t& job);

/// For a comma list.
QueueSettings live_settings(const std::string& queues);

bool has_node(const std::string& name);
std::size_t count_of_nodes();

} // namespace mortise::slurm
