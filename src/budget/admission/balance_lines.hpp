// Budgets as people read them.
#pragma once

#include "budget/admission/balances.hpp"
#include "budget/ledger/report.hpp"

namespace mortise::budget {

struct Balance {
    Amount granted = 0;
    Amount used = 0;
    Amount held = 0;
    Amount available = 0;
};

struct BalanceLine {
    ledger::Budget budget;
    std::string unit;
    Balance balance;
    Amount shared = 0; ///< what accounts above add to the available
    Amount wanted = 0; ///< by its jobs that wait for funds
    Amount burn_rate = 0;
    std::optional<ledger::Day> runs_out;
    std::optional<ledger::Day> expires;  ///< the last day of the first grant to lose something
    std::optional<Balance> with_below;   ///< if there are accounts below it
    std::map<std::string, Balance> caps; ///< by user
};

/// Without `with_below`.
BalanceLine balance_line(const Position& position, const std::string& project, const Pool& pool);

/// The sums over a family of accounts, in which each grant, use and hold counts once.
Balance rolled_up(const Position& position, const std::set<std::string>& family,
                  const std::string& pool);

/// A line for each job and pool.
ledger::Report holds_report(const Balances& balances, const ledger::Selection& selection,
                            const ledger::ProjectList& projects);

} // namespace mortise::budget
