#include "budget/ledger/statement.hpp"

#include "util/strings.hpp"

#include <algorithm>

namespace mortise::ledger {
namespace {

namespace chrono = std::chrono;

void check_length(std::size_t lines) {
    if (lines > most_report_lines)
        throw Error("the statement has more lines than the limit of {}: choose a shorter "
                    "period, or one project",
                    most_report_lines);
}

std::string time_in(const Row& row, std::size_t column) {
    return row.text(column).empty() ? "" : format_time(row.number(column));
}

struct Condition {
    std::string text = "1";
    Values values;

    void add(std::string_view more, const Values& own = {}) {
        text += fmt::format(" AND {}", more);
        values.insert(values.end(), own.begin(), own.end());
    }
};

class Statement {
public:
    Statement(const Ledger& ledger, const Selection& selection, const ProjectList& projects)
        : database_(ledger.database()), selection_(selection) {
        if (projects)
            of_budgets_.add(
                projects->empty() ? "0" : "project IN (" + placeholders(projects->size()) + ")",
                Values(projects->begin(), projects->end()));
        if (!selection.pool.empty())
            of_budgets_.add("pool = ?", {selection.pool});
        of_use_ = of_budgets_;
        of_use_.add("day BETWEEN ? AND ?",
                    {number_of(selection.period.first), number_of(selection.period.last)});
        if (!selection.user.empty())
            of_use_.add("user = ?", {selection.user});
        if (!selection.job.empty())
            of_use_.add(charges_of_job(selection.job));
    }

    [[nodiscard]] Report sums() const {
        const std::string& by = selection_.by;
        const bool is_of_run = by == "queue" || by == "qos";
        const bool is_by_time = by == "day" || by == "month" || by == "quarter" || by == "year";
        Report report;
        if (is_by_time)
            report.columns = {by == "day" ? "date" : by, "project"};
        else if (by == "user" || is_of_run)
            report.columns = {"project", by};
        else if (by == "project")
            report.columns = {by};
        report.columns.emplace_back("pool");
        std::vector<std::string> keys = report.columns;
        if (is_by_time)
            keys.front() = by == "day" ? by : name_of_span();
        const std::string_view order = std::string_view("1, 2, 3").substr(0, 3 * keys.size() - 2);
        const char* source = is_of_run                ? "charges LEFT JOIN runs ON runs.id = run"
                             : selection_.job.empty() ? "days"
                                                      : "charges";
        for (const Row& row :
             select(fmt::format("{}, sum(amount) FROM {}", joined(keys, ", "), source), of_use_,
                    fmt::format("GROUP BY {0} ORDER BY {0}", order))) {
            ReportLine& line = report.lines.emplace_back(row.cells.begin(), row.cells.end());
            line.back() = row.number(keys.size());
            if (by == "day")
                line.front() = format_day(row.day(0));
        }
        report.columns.emplace_back("used");
        return report;
    }

    [[nodiscard]] Report runs() const {
        Report report{
            {"job", "project", "user", "queue", "start", "end", "seconds", "pool", "used"}};
        for (const Row& row :
             select("label, project, user, queue, started, ended, seconds, pool, "
                    "sum(amount) FROM charges LEFT JOIN runs ON runs.id = run",
                    of_use_, "GROUP BY run, project, user, pool ORDER BY ended, run, pool"))
            report.lines.push_back({row.text(0), row.text(1), row.text(2), row.text(3),
                                    time_in(row, 4), time_in(row, 5), row.text(6), row.text(7),
                                    row.number(8)});
        return report;
    }

    [[nodiscard]] Report entries() const {
        std::vector<Entry> found;
        if (selection_.job.empty())
            add_caps(found);
        if (selection_.job.empty() && selection_.user.empty())
            add_grants(found);
        Condition by_hand = of_use_;
        by_hand.add("kind IN ('refund', 'correction')");
        for (const Row& row : select("made, kind, project, pool, day, label, author, note, amount "
                                     "FROM charges LEFT JOIN runs ON runs.id = run",
                                     by_hand, "ORDER BY charges.id"))
            found.push_back({row.number(0),
                             {time_in(row, 0), row.text(1), row.text(2), row.text(3), "used",
                              format_day(row.day(4)), "", row.text(5), row.text(6), row.text(7),
                              row.number(8)}});
        check_length(found.size());
        std::ranges::stable_sort(found, {}, &Entry::made);
        Report report{{"time", "kind", "project", "pool", "changes", "period", "carry_over", "job",
                       "author", "note", "amount"}};
        for (Entry& entry : found)
            report.lines.push_back(std::move(entry.line));
        return report;
    }

private:
    struct Entry {
        Time made = 0;
        ReportLine line;
    };

    [[nodiscard]] std::vector<Row> select(std::string_view what, const Condition& condition,
                                          std::string_view order) const {
        std::vector<Row> rows =
            database_.rows(fmt::format("SELECT {} WHERE {} {} LIMIT {}", what, condition.text,
                                       order, most_report_lines + 1),
                           condition.values);
        check_length(rows.size());
        return rows;
    }

    /// SQL for a day's month, quarter or year. The two databases share no functions for dates.
    [[nodiscard]] std::string name_of_span() const {
        const unsigned months = selection_.by == "month" ? 1 : selection_.by == "quarter" ? 3 : 12;
        const Day first = day_numbered(database_.number("SELECT min(day) FROM charges"));
        const Day last = day_numbered(database_.number("SELECT max(day) FROM charges"));
        std::string text = "CASE";
        for (auto start = chrono::year_month_day(first).year() / 1; Day(start / 1) <= last;
             start += chrono::months(months)) {
            const auto month = static_cast<unsigned>(start.month());
            text += fmt::format(" WHEN day < {} THEN '{}{}'",
                                number_of((start + chrono::months(months)) / 1),
                                static_cast<int>(start.year()),
                                months == 1   ? fmt::format("-{:02}", month)
                                : months == 3 ? fmt::format("Q{}", (month + 2) / 3)
                                              : "");
        }
        return text + " END";
    }

    /// The times of the selection's days.
    [[nodiscard]] Values times() const {
        const Period& period = selection_.period;
        return {start_of(period.first), start_of(period.last + chrono::days(1)) - 1};
    }

    /// A grant is chosen by its own period, or without one by when it was made.
    void add_grants(std::vector<Entry>& found) const {
        Condition chosen = of_budgets_;
        Values values = times();
        values.insert(values.end(),
                      {number_of(selection_.period.last), number_of(selection_.period.first)});
        chosen.add(fmt::format("CASE WHEN first_day = {} THEN made BETWEEN ? AND ? ELSE first_day "
                               "<= ? AND last_day >= ? END",
                               number_of(Period::always_first)),
                   values);
        for (const Row& row :
             select("made, kind, project, pool, shared, first_day, last_day, carry_over, author, "
                    "note, amount FROM grants",
                    chosen, "ORDER BY id")) {
            const Period period{row.day(5), row.day(6)};
            found.push_back(
                {row.number(0),
                 {time_in(row, 0), row.text(1), row.text(2), row.text(3),
                  row.number(4) != 0 ? "shared" : "granted",
                  period.has_start() ? format_day(period.first) + ".." +
                                           (period.has_end() ? format_day(period.last) : "")
                                     : "",
                  row.number(7) != 0 ? "yes" : "", "", row.text(8), row.text(9), row.number(10)}});
        }
    }

    void add_caps(std::vector<Entry>& found) const {
        Condition chosen = of_budgets_;
        chosen.add("made BETWEEN ? AND ?", times());
        if (!selection_.user.empty())
            chosen.add("user = ?", {selection_.user});
        for (const Row& row : select("made, project, pool, user, author, note, amount FROM caps",
                                     chosen, "ORDER BY id"))
            found.push_back({row.number(0),
                             {time_in(row, 0), row.number(6) < 0 ? "uncap" : "cap", row.text(1),
                              row.text(2), row.text(3), "", "", "", row.text(4), row.text(5),
                              std::max<Amount>(row.number(6), 0)}});
    }

    const Database& database_;
    const Selection& selection_;
    Condition of_budgets_;
    Condition of_use_;
};

} // namespace

std::string charges_of_job(const std::string& job) {
    const auto mark = job.find_first_of("_+");
    const auto id = parse_count(job.substr(0, mark));
    const auto part = mark == std::string::npos ? 0 : parse_count(job.substr(mark + 1));
    if (!id || !part)
        throw Error("{} is not a job: write its id like 12, 12_3 or 12+1", quote(job));
    return fmt::format("run IN (SELECT id FROM runs WHERE (job = {0} OR parent = {0}){1})", *id,
                       mark == std::string::npos
                           ? ""
                           : fmt::format(" AND label = '{}{}{}'", *id, job[mark], *part));
}

Report statement(const Ledger& ledger, const Selection& selection, const ProjectList& projects) {
    if (std::ranges::count(groupings, selection.by) == 0)
        throw Error("a statement cannot be by {}: choose among {}", quote(selection.by),
                    fmt::join(groupings, ", "));
    const Statement chosen(ledger, selection, projects);
    if (selection.by == "entry")
        return chosen.entries();
    return selection.by == "job" ? chosen.runs() : chosen.sums();
}

} // namespace mortise::ledger
