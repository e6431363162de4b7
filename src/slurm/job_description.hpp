// Between slurmctld's description of a submitted job and the policies' requests and plans.
#pragma once

#include "policy/blocks.hpp"
#include "slurm/release.hpp"

namespace mortise::slurm {

/// The part of the request that says which policy applies. Jobs of other queues are read no
/// further.
Request read_routing(const job_desc_msg_t& job);
Request read_request(const job_desc_msg_t& job);
void apply_plan(const BlockPlan& plan, const Request& request, job_desc_msg_t& job);

Update read_update(const job_desc_msg_t& changes);

/// Adds to the nodes that the job may not use.
void exclude_nodes(job_desc_msg_t& job, const std::string& nodes);

/// What can be learnt of a job that slurmctld already has.
struct KnownJob {
    std::string queues;
    std::string excluded_nodes;
};

/// The record's layout changes even between patch releases, so slurmctld is asked to read it.
KnownJob read_record(void* job_record);

} // namespace mortise::slurm
