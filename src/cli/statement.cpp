#include "budget/ledger/csv.hpp"
#include "cli/budget_commands.hpp"
#include "cli/reports.hpp"
#include "cli/table.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace mortise::cli {
namespace {

using ledger::Report;
using ledger::ReportCell;
using ledger::ReportLine;

constexpr int decimals_in_csv = 6;

Json value_in(std::string_view column, const ReportCell& cell) {
    if (const auto* amount = std::get_if<Amount>(&cell))
        return in_units(*amount);
    const auto& text = std::get<std::string>(cell);
    if (column == "carry_over")
        return !text.empty();
    const auto number = column == "seconds" ? parse_count(text) : std::nullopt;
    return number ? Json(*number) : text_or_null(text);
}

Cell cell_in(std::string_view column, const ReportCell& cell) {
    const auto* amount = std::get_if<Amount>(&cell);
    if (amount == nullptr)
        return {std::get<std::string>(cell)};
    return {column == "cost" ? fmt::format("{:.2f}", in_units(*amount)) : format_amount(*amount),
            Tone::plain, true};
}

void print_as_table(const Report& report) {
    std::vector<Row> rows(1);
    for (const std::string& column : report.columns)
        rows[0].push_back({upper_case(column), Tone::heading});
    for (const ReportLine& line : report.lines)
        std::ranges::transform(report.columns, line, std::back_inserter(rows.emplace_back()),
                               cell_in);
    // A note can be long, and would part the amount from the rest.
    if (const auto note = std::ranges::find(report.columns, "note"); note != report.columns.end())
        for (Row& row : rows) {
            const auto cell = row.begin() + (note - report.columns.begin());
            std::rotate(cell, cell + 1, row.end());
        }
    print_table(rows, {"START", "QUEUE", "SECONDS", "CARRY_OVER", "CHANGES", "AUTHOR"});
}

void print_report(const Report& report, const BudgetOptions& options) {
    if (options.csv)
        fmt::print("{}", statement_as_csv(report));
    else if (options.json)
        print_json(statement_as_json(report));
    else
        print_as_table(report);
}

/// To the nearest hundredth.
Amount in_money(Amount amount, double price) {
    const Amount cost = from_units(std::round(std::abs(in_units(amount)) * price * 100) / 100);
    return amount < 0 ? -cost : cost;
}

Report with_units(const Site& site, Report report) {
    const std::size_t pool_column = position_of_column(report, "pool");
    const std::size_t used = position_of_column(report, "used");
    const bool has_money =
        used < report.columns.size() &&
        std::ranges::any_of(site.pools, [](const Pool& pool) { return !pool.currency.empty(); });
    report.columns.emplace_back("unit");
    if (has_money)
        report.columns.insert(report.columns.end(), {"cost", "currency"});
    for (ReportLine& line : report.lines) {
        const Pool* pool = site.find_pool(std::get<std::string>(line.at(pool_column)));
        line.emplace_back(pool != nullptr ? pool->unit : "");
        if (has_money && pool != nullptr && !pool->currency.empty())
            line.insert(line.end(),
                        {in_money(std::get<Amount>(line.at(used)), pool->price), pool->currency});
        line.resize(report.columns.size());
    }
    return report;
}

} // namespace

std::size_t position_of_column(const Report& report, std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(report.columns, name) -
                                    report.columns.begin());
}

Report fetch_statement(const DaemonClient& daemon, const ledger::Selection& selection) {
    return with_units(daemon.site(), daemon.call(budget::StatementCall{selection}));
}

std::string statement_as_csv(const Report& report) {
    std::string text = fmt::format("{}\n", fmt::join(report.columns, ","));
    for (const ReportLine& line : report.lines) {
        std::vector<std::string> cells;
        for (const ReportCell& cell : line)
            cells.push_back(std::holds_alternative<Amount>(cell)
                                ? format_amount(std::get<Amount>(cell), decimals_in_csv)
                                : ledger::csv_text(std::get<std::string>(cell)));
        text += fmt::format("{}\n", fmt::join(cells, ","));
    }
    return text;
}

Json statement_as_json(const Report& report) {
    Json list = Json::array();
    for (const ReportLine& line : report.lines) {
        Json& object = list.emplace_back();
        for (std::size_t column = 0; column < report.columns.size(); ++column)
            object[report.columns[column]] = value_in(report.columns[column], line.at(column));
    }
    return list;
}

void statement_command(const BudgetOptions& options) {
    const std::string usual = options.job.empty() ? "project" : "job";
    const ledger::Selection selection{.by = options.by.empty() ? usual : lower_case(options.by),
                                      .period = period_of(options),
                                      .project = options.project,
                                      .pool = options.pool,
                                      .user = options.user,
                                      .job = options.job,
                                      .as_invoice = options.invoice};
    print_report(fetch_statement(DaemonClient(), selection), options);
}

void holds_command(const BudgetOptions& options) {
    const DaemonClient daemon;
    const budget::HoldsCall call{
        {.project = options.project, .pool = options.pool, .user = options.user}};
    print_report(with_units(daemon.site(), daemon.call(call)), options);
}

} // namespace mortise::cli
