// Reads slurmctld's description of a job, or of a change, in the budgets' terms.
#pragma once

#include "budget/protocol/plugin_protocol.hpp"
#include "slurm/compat/release.hpp"

#include <functional>

namespace mortise::slurm {

/// Gives a user's name, for a refusal.
using UserNames = std::function<std::string(uid_t)>;

/// With the account and QOS that Slurm will give the job. Throws if its user has no such account.
budget::Submission read_submission(const job_desc_msg_t& job, const Site& site,
                                   const UserNames& name_of);

bool changes_price(const job_desc_msg_t& changes);

/// A waiting job as the changes would leave it. `planned` is null unless it has been planned anew,
/// and `blocks` are those of its plan on each node.
budget::Submission read_changed_job(const job_desc_msg_t& changes, const void* record,
                                    const job_desc_msg_t* planned, unsigned blocks,
                                    const Site& site, const UserNames& name_of);

/// A job that has its nodes.
budget::Launch read_launch(const void* record);

/// A running job with the later end that the changes would give it; empty if they give it none.
/// Throws if they would let it shed a part of its charge.
std::optional<budget::Launch> read_extension(const job_desc_msg_t& changes, const void* record,
                                             std::uint32_t caller);

} // namespace mortise::slurm
