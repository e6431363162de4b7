// What is committed to the jobs that slurmctld has. It is kept nowhere else, and made anew from
// each list.
#pragma once

#include "budget/admission/headroom.hpp"
#include "budget/admission/live_job.hpp"

#include <memory>
#include <unordered_set>

namespace mortise::budget {

struct Commitment {
    LiveJob job;
    Interned<Cost> cost; ///< of one member
    /// It waits for a time, for another job or for a release, whatever its funds.
    bool is_deferred = false;

    [[nodiscard]] Payer payer(const std::string& pool) const {
        return {{job.priced->project, pool}, job.priced->user};
    }
};

/// What turns a job into a cost.
struct Prices {
    std::shared_ptr<const ShapeIndex> index;
    Overtime overtime;

    [[nodiscard]] Cost of_waiting(const PricedJob& priced) const;
    [[nodiscard]] Cost of_running(const ledger::Run& run) const;
    [[nodiscard]] bool refuses(const std::string& pool) const {
        return index->site().find_pool(pool)->when_spent == WhenSpent::refuse;
    }
    bool operator==(const Prices&) const = default;
};

struct Commitments {
    Prices prices;
    ledger::Time time = 0;
    /// The oldest first, and without those of scrontab.
    std::vector<Commitment> waiting;
    /// By their keys, with those that have ended since `settled_until`, even if slurmctld has
    /// forgotten them.
    std::vector<Commitment> started;
    Totals held_by_waiting;
    Totals wanted_by_unfunded;
    std::unordered_set<std::string> ids;
};

/// The list before, and when it was last known to be true.
struct EarlierList {
    const Commitments* listed = nullptr;
    ledger::Time confirmed = 0;
};

Commitments make_commitments(Prices prices, std::vector<LiveJob> jobs, ledger::Time time,
                             ledger::Time settled_until, EarlierList before = {});

} // namespace mortise::budget
