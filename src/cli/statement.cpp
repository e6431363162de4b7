#include "budget/ledger/csv.hpp"
#include "cli/budget_commands.hpp"
#include "cli/reports.hpp"
#include "cli/table.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

namespace mortise::cli {
namespace {

using ledger::Report;
using ledger::ReportLine;

constexpr int decimals_in_csv = 6;

/// The amount stands before the unit.
template <typename Value>
std::vector<Value> with_amount(std::vector<Value> cells, Value amount) {
    cells.insert(cells.end() - 1, std::move(amount));
    return cells;
}

Json value_in(std::string_view column, const std::string& cell) {
    if (column == "carry_over")
        return !cell.empty();
    const auto number = column == "seconds" ? parse_count(cell) : std::nullopt;
    return number ? Json(*number) : text_or_null(cell);
}

void print_as_table(const Report& report) {
    const auto row_of = [](const std::vector<std::string>& texts, Tone tone) {
        Row row;
        for (const std::string& text : texts)
            row.push_back({tone == Tone::heading ? upper_case(text) : text, tone});
        return row;
    };
    std::vector<Row> rows{row_of(with_amount(report.columns, report.amount_column), Tone::heading)};
    for (const ReportLine& line : report.lines)
        rows.push_back(with_amount(row_of(line.cells, Tone::plain),
                                   {format_amount(line.amount), Tone::plain, true}));
    // A note can be long, and would part the amount from the rest.
    if (const auto note = std::ranges::find(report.columns, "note"); note != report.columns.end())
        for (Row& row : rows) {
            const auto cell = row.begin() + (note - report.columns.begin());
            std::rotate(cell, cell + 1, row.end());
        }
    print_table(rows, {"START", "QUEUE", "SECONDS", "CARRY_OVER", "CHANGES", "AUTHOR"});
}

} // namespace

std::size_t position_of_column(const Report& report, std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(report.columns, name) -
                                    report.columns.begin());
}

Report fetch_statement(const DaemonClient& daemon, const ledger::Selection& selection) {
    Report report = daemon.call(budget::StatementCall{selection});
    const std::size_t pool = position_of_column(report, "pool");
    report.columns.emplace_back("unit");
    for (ReportLine& line : report.lines)
        line.cells.push_back(daemon.unit_of(line.cells.at(pool)));
    return report;
}

std::string statement_as_csv(const Report& report) {
    std::string text =
        fmt::format("{}\n", fmt::join(with_amount(report.columns, report.amount_column), ","));
    for (const ReportLine& line : report.lines) {
        std::vector<std::string> cells;
        std::ranges::transform(line.cells, std::back_inserter(cells), ledger::csv_text);
        text += fmt::format(
            "{}\n",
            fmt::join(with_amount(cells, format_amount(line.amount, decimals_in_csv)), ","));
    }
    return text;
}

Json statement_as_json(const Report& report) {
    Json list = Json::array();
    for (const ReportLine& line : report.lines) {
        Json& object = list.emplace_back();
        for (std::size_t column = 0; column < report.columns.size(); ++column)
            object[report.columns[column]] =
                value_in(report.columns[column], line.cells.at(column));
        object[report.amount_column] = in_units(line.amount);
    }
    return list;
}

void statement_command(const BudgetOptions& options) {
    const std::string usual = options.job.empty() ? "project" : "job";
    const ledger::Selection selection{
        .by = options.by.empty() ? usual : lower_case(options.by),
        .period = ledger::parse_period(options.period, options.from, options.until),
        .project = options.project,
        .pool = options.pool,
        .user = options.user,
        .job = options.job};
    const Report report = fetch_statement(DaemonClient(), selection);
    if (options.csv)
        fmt::print("{}", statement_as_csv(report));
    else if (options.json)
        print_json(statement_as_json(report));
    else
        print_as_table(report);
}

} // namespace mortise::cli
