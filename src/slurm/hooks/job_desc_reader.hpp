// Reads slurmctld's description of a submitted job, or of a change, in the policies' terms.
#pragma once

#include "request/request.hpp"
#include "slurm/compat/release.hpp"
#include "submit/update_guard.hpp"

namespace mortise::slurm {

/// The part of the request that says which policy applies. Jobs of other queues are read no
/// further.
Request read_routing(const job_desc_msg_t& job);
Request read_request(const job_desc_msg_t& job);
std::optional<std::string> variable_of(const job_desc_msg_t& job, std::string_view name);

Update read_update(const job_desc_msg_t& changes);

} // namespace mortise::slurm
