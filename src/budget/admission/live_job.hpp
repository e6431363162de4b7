// A job in slurmctld's list, as the budgets see it.
#pragma once

#include "budget/ledger/run.hpp"
#include "budget/pricing/max_cost.hpp"
#include "budget/protocol/funding.hpp"
#include "util/interned.hpp"

namespace mortise::budget {

struct LiveJob {
    enum class Stage { waiting, running, ended };

    Stage stage = Stage::waiting;
    ledger::Run run; ///< while it waits, only its key, parent and label are set
    Interned<PricedJob> priced;
    std::optional<std::uint32_t> index; ///< in its array, if it has a record of its own
    Funding funding;
    unsigned restarts = 0;
    HeldBy held_by = HeldBy::nobody;
    ledger::Time suspended_at = 0; ///< zero unless it is suspended
    /// It was requeued and has not left its nodes, so a change would still reach the last run's
    /// record.
    bool is_leaving = false;
    bool has_vanished = false; ///< from the list, while it ran
    bool is_cron = false;      ///< and so nobody can hold it

    // What decides its place in the line for funds.
    ledger::Time begins = 0;
    std::int64_t nice = 0;
    std::uint32_t throttle = 0; ///< of its array; zero if there is none
    std::string dependency;
    std::string members; ///< the indices for which the record stands, if it has no `index`

    [[nodiscard]] bool lacks_funds() const { return funding.lacks_funds(restarts); }
};

} // namespace mortise::budget
