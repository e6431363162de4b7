// Writes the policies' plans into slurmctld's description of a submitted job.
#pragma once

#include "slurm/compat/release.hpp"
#include "submit/record.hpp"

namespace mortise::slurm {

void apply_plan(const Plan& plan, job_desc_msg_t& job);
void store_record(const JobRecord& record, job_desc_msg_t& job);

/// For a change of the AdminComment, which would otherwise lose what the job was submitted with.
void keep_submission(const JobRecord& record, job_desc_msg_t& changes);

void set_site_factor(job_desc_msg_t& job, std::int64_t factor);

/// Adds to the nodes that the job may not use.
void exclude_nodes(job_desc_msg_t& job, const std::string& nodes);

/// Whether the job is for one node that its user has not chosen in a way that would clash.
bool accepts_preference(const job_desc_msg_t& job);
/// Slurm tries these first, and takes any other rather than wait.
void prefer_nodes(job_desc_msg_t& job, const std::vector<std::string>& nodes);

} // namespace mortise::slurm
