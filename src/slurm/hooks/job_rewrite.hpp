// Writes the policies' plans into slurmctld's description of a submitted job.
#pragma once

#include "blocks/block_plan.hpp"
#include "keep/keep_plan.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

void apply_plan(const BlockPlan& plan, const Request& request, job_desc_msg_t& job);

/// Through the API, a job can ask for CPUs that none of its tasks accounts for. They could then be
/// on any node.
void count_bare_cpus_as_tasks(job_desc_msg_t& job);
void apply_plan(const KeepPlan& plan, const Request& request, job_desc_msg_t& job);

void set_site_factor(job_desc_msg_t& job, std::uint32_t factor);

/// Adds to the nodes that the job may not use.
void exclude_nodes(job_desc_msg_t& job, const std::string& nodes);

/// Whether the job is for one node that its user has not chosen in a way that would clash.
bool accepts_preference(const job_desc_msg_t& job);
/// Slurm tries these first, and takes any other rather than wait.
void prefer_nodes(job_desc_msg_t& job, const std::vector<std::string>& nodes);

} // namespace mortise::slurm
