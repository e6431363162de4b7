// What a reader asks of the ledger, and what comes back.
#pragma once

#include "budget/ledger/calendar.hpp"
#include "budget/pricing/amount.hpp"

#include <array>
#include <optional>
#include <set>
#include <variant>
#include <vector>

namespace mortise::ledger {

inline constexpr std::size_t most_report_lines = 200'000;

/// What one line of a statement stands for. "entry" lists what people have entered.
inline constexpr std::array<std::string_view, 11> groupings{
    "project", "pool", "user", "queue", "qos", "job", "day", "month", "quarter", "year", "entry"};

/// An empty name selects all.
struct Selection {
    std::string by = "project";
    Period period;
    std::string project;
    std::string pool;
    std::string user;
    std::string job;
    bool as_invoice = false;
};

/// Without a list, all.
using ProjectList = std::optional<std::set<std::string>>;

using ReportCell = std::variant<std::string, Amount>;
using ReportLine = std::vector<ReportCell>;

struct Report {
    std::vector<std::string> columns; ///< one of them is "pool"
    std::vector<ReportLine> lines;
};

} // namespace mortise::ledger
