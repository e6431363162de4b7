#pragma once

#include "request/queue_settings.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

/// What the partition does not set comes from the slurm.conf that this process has read.
QueueSettings settings_of(const partition_info_t& partition);

} // namespace mortise::slurm
