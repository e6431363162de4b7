// slurmctld's jobs and limits, as the budgets see them. All of it needs a Controller to exist.
#pragma once

#include "budget/admission/unfunded_jobs.hpp"

#include <ctime>

struct job_info;

namespace mortise::slurm {

struct ListedRequest;

/// `waiting` is empty for a job that has started.
PricedJob priced_job_of(const job_info& job, const std::optional<ListedRequest>& waiting);
budget::LiveJob live_job(const job_info& job, ledger::Time now, Interned<PricedJob> priced);

/// OverTimeLimit, of the cluster and of each partition.
class OvertimeWatch {
public:
    /// Fetches only what has changed.
    const Overtime& current();

private:
    Overtime overtime_;
    std::time_t settings_read_ = 0;
    std::time_t queues_read_ = 0;
};

/// False if slurmctld turns it down.
bool stop_or_release(const budget::Stop& stop);

} // namespace mortise::slurm
