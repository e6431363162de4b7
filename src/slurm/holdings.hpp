// Who holds what, from slurmctld's record of a job.
#pragma once

#include "slurm/controller.hpp"
#include "slurm/host.hpp"

#include <functional>

namespace mortise::slurm {

/// How many cores a node has.
using CoreCounter = std::function<unsigned(const std::string& node)>;

/// Empty unless the record was loaded with SHOW_DETAIL.
std::vector<Holding> holdings_of(const job_info_t& job, const CoreCounter& cores_on);

std::string user_name(uid_t uid);

} // namespace mortise::slurm
