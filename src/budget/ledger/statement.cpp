#include "budget/ledger/statement.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

namespace mortise::ledger {
namespace {

/// The parameters are those of `statement`'s query, in order.
constexpr std::string_view chosen = "(?1 = '' OR project = ?1) AND (?2 = '' OR pool = ?2) AND "
                                    "(?3 = 'null' OR project IN (SELECT value FROM json_each(?3)))";
constexpr std::string_view of_user_in_period = "(?4 = '' OR user = ?4) AND day BETWEEN ?5 AND ?6";

std::string date(std::string_view format, std::string_view day) {
    return fmt::format("strftime('{}', {} * 86400, 'unixepoch')", format, day);
}

std::string local_time(std::string_view time) {
    return fmt::format("datetime({}, 'unixepoch', 'localtime')", time);
}

/// Each grouping's columns, before "pool".
std::string columns_by(const std::string& grouping) {
    const std::map<std::string, std::string> columns{
        {"project", "project,"},
        {"pool", ""},
        {"user", "project, user,"},
        {"day", date("%Y-%m-%d", "day") + " AS date, project,"},
        {"month", date("%Y-%m", "day") + " AS month, project,"},
        {"quarter", fmt::format("{} || (({} + 2) / 3) AS quarter, project,", date("%YQ", "day"),
                                date("%m", "day"))},
        {"year", date("%Y", "day") + " AS year, project,"}};
    if (!columns.contains(grouping))
        throw Error("a statement cannot be by {}: choose among {}", quote(grouping),
                    fmt::join(groupings, ", "));
    return columns.at(grouping);
}

std::string sums(const Selection& selection, const std::string& condition) {
    const std::string columns = columns_by(selection.by) + " pool";
    std::string keys = "1";
    if (selection.by != "pool")
        keys += selection.by == "project" ? ", 2" : ", 2, 3";
    return fmt::format(
        "SELECT {0}, sum(amount) AS used FROM {1} WHERE {2} GROUP BY {3} ORDER BY {3}", columns,
        selection.job.empty() ? "days" : "charges", condition, keys);
}

std::string runs(const std::string& condition) {
    return fmt::format(
        "SELECT label AS job, project, user, queue, {} AS start, {} AS end, seconds, "
        "pool, sum(amount) AS used FROM charges LEFT JOIN runs ON runs.id = run "
        "WHERE {} GROUP BY run, project, user, pool ORDER BY ended, run, pool",
        local_time("started"), local_time("ended"), condition);
}

/// Grants are chosen by when they were made or by their own period, and belong to no user or job.
std::string entries(const Selection& selection, const std::string& condition) {
    return fmt::format(
        "SELECT time, kind, project, pool, changes, period, carry_over, job, author, note, amount "
        "FROM (SELECT made, id, {0} AS time, kind, project, pool, 'granted' AS changes, "
        "iif(first_day = {1}, '', {3} || '..' || iif(last_day = {2}, '', {4})) AS period, "
        "iif(carry_over, 'yes', '') AS carry_over, '' AS job, author, note, amount FROM grants "
        "WHERE {5} AND ?4 = '' AND {6} AND iif(first_day = {1}, unixepoch({0}) / 86400 BETWEEN ?5 "
        "AND ?6, first_day <= ?6 AND last_day >= ?5) "
        "UNION ALL SELECT made, charges.id, {0}, kind, project, pool, 'used', {7}, '', label, "
        "author, note, "
        "amount FROM charges LEFT JOIN runs ON runs.id = run WHERE kind != 'run' AND {8}) "
        "ORDER BY made, changes, id",
        local_time("made"), number_of(Period::always_first), number_of(Period::never_last),
        date("%Y-%m-%d", "first_day"), date("%Y-%m-%d", "last_day"), chosen, selection.job.empty(),
        date("%Y-%m-%d", "day"), condition);
}

std::string query_for(const Selection& selection) {
    std::string condition = fmt::format("{} AND {}", chosen, of_user_in_period);
    if (!selection.job.empty())
        condition += " AND " + charges_of_job(selection.job);
    if (selection.by == "entry")
        return entries(selection, condition);
    return selection.by == "job" ? runs(condition) : sums(selection, condition);
}

} // namespace

std::string charges_of_job(const std::string& job) {
    const auto mark = job.find_first_of("_+");
    const auto id = parse_count(job.substr(0, mark));
    const auto part = mark == std::string::npos ? 0 : parse_count(job.substr(mark + 1));
    if (!id || !part)
        throw Error("{} is not a job: write its id like 12, 12_3 or 12+1", quote(job));
    return fmt::format(
        "run IN (SELECT id FROM runs WHERE (job = {0} OR (parent = {0} AND parent != job)){1})",
        *id,
        mark == std::string::npos ? ""
                                  : fmt::format(" AND label = '{}{}{}'", *id, job[mark], *part));
}

Report statement(const Ledger& ledger, const Selection& selection,
                 const std::optional<std::set<std::string>>& visible) {
    auto row =
        ledger.query(query_for(selection), selection.project, selection.pool,
                     (visible ? nlohmann::json(*visible) : nlohmann::json()).dump(), selection.user,
                     number_of(selection.period.first), number_of(selection.period.last));
    const int last = row.getColumnCount() - 1;
    Report report{.amount_column = row.getColumnName(last)};
    for (int column = 0; column < last; ++column)
        report.columns.emplace_back(row.getColumnName(column));
    while (row.executeStep()) {
        if (report.lines.size() == most_report_lines)
            throw Error("the statement has more lines than the limit of {}: choose a shorter "
                        "period, or one project",
                        most_report_lines);
        ReportLine& line = report.lines.emplace_back(ReportLine{.amount = row.getColumn(last)});
        for (int column = 0; column < last; ++column)
            line.cells.push_back(row.getColumn(column).getString());
    }
    return report;
}

} // namespace mortise::ledger
