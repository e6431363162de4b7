// slurmctld's own record of a job, as job_modify gets it.
#pragma once

#include <string>

namespace mortise::slurm {

struct StoredJob {
    std::string queues; ///< the comma list of all its partitions
    std::string admin_comment;
};

/// Throws if the record is not the one that was compiled for, or has no partition.
StoredJob read_job_record(const void* record);

} // namespace mortise::slurm
