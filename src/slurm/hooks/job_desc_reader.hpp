// Reads slurmctld's description of a submitted job in the policies' terms.
#pragma once

#include "request/request.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

/// The part of the request that says which policy applies. Jobs of other queues are read no
/// further.
Request read_routing(const job_desc_msg_t& job);
Request read_request(const job_desc_msg_t& job);
std::optional<std::string> variable_of(const job_desc_msg_t& job, std::string_view name);
std::optional<std::string> spank_variable_of(const job_desc_msg_t& job, std::string_view name);

} // namespace mortise::slurm
