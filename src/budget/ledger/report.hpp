// What a reader asks of the ledger, and what comes back.
#pragma once

#include "budget/ledger/calendar.hpp"
#include "budget/pricing/amount.hpp"

#include <array>
#include <vector>

namespace mortise::ledger {

inline constexpr std::size_t most_report_lines = 200'000;

/// What one line of a statement stands for. "entry" lists what people have entered.
inline constexpr std::array<std::string_view, 9> groupings{
    "project", "pool", "user", "job", "day", "month", "quarter", "year", "entry"};

/// An empty name selects all.
struct Selection {
    std::string by = "project";
    Period period;
    std::string project;
    std::string pool;
    std::string user;
    std::string job;
};

struct ReportLine {
    std::vector<std::string> cells;
    Amount amount = 0;
};

struct Report {
    std::vector<std::string> columns; ///< of the cells; one of them is "pool"
    std::string amount_column;
    std::vector<ReportLine> lines;
};

} // namespace mortise::ledger
