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
budget::PricedUpdate read_priced_update(const job_desc_msg_t& changes, std::uint32_t caller,
                                        const Site& site, const UserNames& name_of);
/// For a job that has been planned anew, in `blocks` on each node.
void price_as(const job_desc_msg_t& planned, unsigned blocks, budget::PricedUpdate& update);

} // namespace mortise::slurm
