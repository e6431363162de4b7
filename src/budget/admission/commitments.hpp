// What is committed to the jobs that slurmctld has. It is kept nowhere else, and made anew from
// each list.
#pragma once

#include "budget/admission/live_job.hpp"
#include "budget/ledger/funds.hpp"

#include <memory>
#include <unordered_set>

namespace mortise::budget {

using Totals = std::map<ledger::Budget, Amount>;

void add_to(Totals& totals, const std::string& project, const Cost& cost);

struct Commitment {
    LiveJob job;
    Interned<Cost> cost;
};

/// What turns a job into a cost.
struct Prices {
    std::shared_ptr<const ShapeIndex> index;
    Overtime overtime;

    [[nodiscard]] Cost of_waiting(const PricedJob& priced) const;
    [[nodiscard]] Cost of_running(const ledger::Run& run, std::chrono::minutes limit) const;
    bool operator==(const Prices&) const = default;
};

struct Commitments {
    Prices prices;
    ledger::Time time = 0;
    /// In the order of their claims: a job that has had a run comes after all that have not.
    std::vector<Commitment> waiting;
    /// With those that have ended since `settled_until`, even if slurmctld has forgotten them.
    std::vector<Commitment> started;
    Totals held_by_waiting;
    std::unordered_set<std::string> ids;
};

/// `before` may be null.
Commitments make_commitments(Prices prices, std::vector<LiveJob> jobs, ledger::Time time,
                             ledger::Time settled_until, const Commitments* before);

} // namespace mortise::budget
