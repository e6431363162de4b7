// slurmctld's jobs, as the PBS commands see them. These need a Controller, and throw pbs::Failure.
#pragma once

#include "pbs/core/job.hpp"

namespace mortise::slurm {

/// Hosts and output files are dear to fetch, and most listings do not show them.
enum class Detail { brief, full };

std::vector<pbs::Job> all_jobs(Detail detail);
std::vector<pbs::Job> jobs_of_user(std::uint32_t uid, Detail detail);

/// One record, or those of an array's members. Never empty.
std::vector<pbs::Job> records_of(const pbs::JobId& id, Detail detail);

/// Only a job's owner and administrators may read it.
std::string script_of(const pbs::Job& job);

} // namespace mortise::slurm
