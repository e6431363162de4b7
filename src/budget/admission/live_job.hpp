// A job in slurmctld's list, as the budgets see it.
#pragma once

#include "budget/ledger/run.hpp"
#include "budget/pricing/max_cost.hpp"
#include "budget/protocol/funding.hpp"
#include "util/interned.hpp"

namespace mortise::budget {

enum class HeldBy { nobody, user, administrator };

struct LiveJob {
    enum class Stage { waiting, running, ended };

    Stage stage = Stage::waiting;
    ledger::Run run; ///< while it waits, only its key, parent and label are set
    Interned<PricedJob> priced;
    std::optional<std::uint32_t> index; ///< in its array, unless it stands for several members
    std::uint32_t owner = 0;
    Funding funding;
    unsigned restarts = 0;
    HeldBy held_by = HeldBy::nobody;
    ledger::Time suspended_at = 0; ///< zero unless it is suspended
    /// It was requeued and has not left its nodes, so a change would still reach the last run's
    /// record.
    bool is_leaving = false;
};

} // namespace mortise::budget
