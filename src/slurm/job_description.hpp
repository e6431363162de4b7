// Between slurmctld's description of a submitted job and the policies' requests and plans.
#pragma once

#include "policy/blocks.hpp"
#include "policy/keep.hpp"
#include "policy/update.hpp"
#include "slurm/release.hpp"

namespace mortise::slurm {

/// The part of the request that says which policy applies. Jobs of other queues are read no
/// further.
Request read_routing(const job_desc_msg_t& job);
Request read_request(const job_desc_msg_t& job);
void apply_plan(const BlockPlan& plan, const Request& request, job_desc_msg_t& job);

/// Through the API, a job can ask for CPUs that none of its tasks accounts for. They could then be
/// on any node.
void count_bare_cpus_as_tasks(job_desc_msg_t& job);
void apply_plan(const KeepPlan& plan, const Request& request, job_desc_msg_t& job);

void set_site_factor(job_desc_msg_t& job, std::uint32_t factor);

std::optional<std::string> variable_of(const job_desc_msg_t& job, std::string_view name);
bool names_image(const job_desc_msg_t& job);

/// Adds to the nodes that the job may not use.
void exclude_nodes(job_desc_msg_t& job, const std::string& nodes);

/// Whether the job is for one node that its user has not chosen in a way that would clash.
bool accepts_preference(const job_desc_msg_t& job);
/// Slurm tries these first, and takes any other rather than wait.
void prefer_nodes(job_desc_msg_t& job, const std::vector<std::string>& nodes);

Update read_update(const job_desc_msg_t& changes);

} // namespace mortise::slurm
