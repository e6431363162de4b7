// slurmctld's jobs as TORQUE would list them.
#pragma once

#include "pbs/core/job.hpp"
#include "status/job.hpp"

#include <functional>

namespace mortise::pbs {

using CpusPerCore = std::function<unsigned(const std::string& node)>;

/// The components of a heterogeneous job become one. Without `cpus_per_core`, jobs have no hosts.
std::vector<Job> as_pbs_jobs(std::size_t count,
                             const std::function<status::Job(std::size_t position)>& read,
                             status::Time now, const CpusPerCore& cpus_per_core);

} // namespace mortise::pbs
