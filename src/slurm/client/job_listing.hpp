#pragma once

#include "status/snapshot.hpp"

namespace mortise::slurm {

/// All that the caller may see. Without `nodes`, a job has no holdings. It needs a Controller to
/// exist.
std::vector<status::Job> list_jobs(const std::vector<status::NodeStatus>& nodes);

} // namespace mortise::slurm
