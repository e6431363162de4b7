// Who holds what, from slurmctld's record of a job.
#pragma once

#include "slurm/client/controller.hpp"
#include "slurm/compat/private_api.hpp"

#include <functional>

namespace mortise::slurm {

/// How many cores a node has.
using CoreCounter = std::function<unsigned(const std::string& node)>;

/// Empty unless the record was loaded with SHOW_DETAIL.
std::vector<status::Holding> holdings_of(const job_info_t& job, const CoreCounter& cores_on);

/// The API gives devices only as text: "gpu:k40:2(IDX:0,2),gpu:p100:1(IDX:1)".
std::vector<unsigned> device_indices(std::string_view detail, std::string_view name);

} // namespace mortise::slurm
