// slurmctld's own record of a job, as job_modify gets it.
#pragma once

#include "submit/replan.hpp"

namespace mortise::slurm {

/// Throws if the record is not the one that was compiled for.
StoredJob read_job_record(const void* record);

/// For a record that has been read.
void set_admin_comment(void* record, const std::string& comment);

} // namespace mortise::slurm
