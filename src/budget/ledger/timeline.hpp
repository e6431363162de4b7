// A project's budgets over time, for a plot.
#pragma once

#include "budget/ledger/reckoning.hpp"

namespace mortise::ledger {

struct Timeline {
    std::string pool;
    Day today;
    std::vector<Allowance> grants; ///< past and future ones too, by their first days
    std::vector<DayFunds> days;    ///< those that show anything, within a year of today
    std::optional<Ending> ending;
};

std::vector<Timeline> timelines(const Ledger& ledger, const std::string& project,
                                const std::vector<Pool>& pools, Day today);

} // namespace mortise::ledger
