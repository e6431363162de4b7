// Between slurmctld's description of a job and the budgets. Only the controller's plugin can use
// it, as it reads the controller's own copy of the associations.
#pragma once

#include "budget/protocol/plugin_protocol.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

/// With the account and QOS that Slurm will give the job. Throws if its user has no such account.
budget::Submission read_submission(const job_desc_msg_t& job, const Site& site);

bool changes_price(const job_desc_msg_t& changes);
budget::PricedUpdate read_priced_update(const job_desc_msg_t& changes, std::uint32_t caller,
                                        const Site& site);

void apply_verdict(const budget::Verdict& verdict, job_desc_msg_t& job);

} // namespace mortise::slurm
