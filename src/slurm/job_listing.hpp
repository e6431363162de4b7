#pragma once

#include "view/records.hpp"

namespace mortise::slurm {

/// All that the caller may see. Without `nodes`, a job has no holdings. It needs a Controller to
/// exist.
std::vector<view::Job> list_jobs(const std::vector<view::NodeStatus>& nodes);

} // namespace mortise::slurm
