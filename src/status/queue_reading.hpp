// What the daemon keeps of slurmctld's lists: far less than all, since a queue may be very long.
#pragma once

#include "budget/admission/live_job.hpp"
#include "priority/ranker.hpp"
#include "status/job.hpp"
#include "status/node_status.hpp"
#include "submit/plan_job.hpp"

namespace mortise::status {

/// What the jobs of queues that borrow hold, by node.
using Loans = std::unordered_map<std::string, NodeLoad>;

class QueueReading {
public:
    /// `index` and `queues` must outlive it.
    QueueReading(const ShapeIndex& index, SelectQuirks quirks, std::size_t jobs,
                 std::span<const QueueSettings> queues = {});

    void add(const Job& job);

    std::map<std::string, std::uint32_t> qos_priorities; ///< by name, set ahead of their jobs
    std::vector<WaitingJob> waiting;
    std::optional<Time> oldest_start;  ///< of the jobs that run beside kept cores
    std::vector<budget::LiveJob> live; ///< if the site has budgets
    Loans loans;

private:
    void add_loan(const Job& job);
    unsigned blocks_of_job(const Interned<Request>& request, const Layout& recorded);

    const ShapeIndex* index_;
    SelectQuirks quirks_;
    std::span<const QueueSettings> queues_;
    Interner<Request> requests_;
    Interner<PricedJob> priced_jobs_;
    std::unordered_map<const Request*, unsigned> blocks_without_record_;
};

/// Of the nodes that take jobs.
std::vector<NodeLoad> loads_of(const std::vector<NodeStatus>& nodes);

/// Slurm takes those back for a job that is first in the queue, so they are as good as free.
std::vector<NodeLoad> without(const Loans& loans, std::vector<NodeLoad> loads);

} // namespace mortise::status
