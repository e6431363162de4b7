#include "budget/ledger/invoice.hpp"

#include "budget/ledger/reckoning.hpp"

#include <algorithm>

namespace mortise::ledger {
namespace {

struct Figures {
    Amount opening = 0;
    Amount granted = 0;
    Amount shared = 0; ///< what accounts above paid for it, less what it paid for those below
    Amount written_off = 0;
    Amount used = 0;
    Amount lapsed = 0;

    [[nodiscard]] Amount closing() const {
        return opening + granted + shared + written_off - used - lapsed;
    }
    bool operator==(const Figures&) const = default;
};

void add_budget(const Ledger& ledger, const Reckoning& reckoning, const Budget& budget,
                const Period& period, Figures& figures) {
    Figures before;
    const auto add = [&](Day day, Amount Figures::*figure, Amount amount) {
        Figures& sums = day < period.first ? before : figures;
        sums.*figure += day <= period.last ? amount : 0;
    };
    // A grant without a period comes in when it is made, though it pays for earlier days too.
    for (const Row& row : ledger.database().rows(
             "SELECT first_day, made, amount FROM grants WHERE project = ? AND pool = ?",
             {budget.project, budget.pool}))
        add(row.day(0) == Period::always_first ? day_of(row.number(1)) : row.day(0),
            &Figures::granted, row.number(2));
    std::vector<DailyUse> use;
    const Course course = reckoning.course_of(budget, use);
    for (const DailyUse& one : use)
        add(one.day, one.is_from_below ? &Figures::shared : &Figures::used,
            one.is_from_below ? -one.amount : one.amount);
    for (const DailyUse& one : course.passed_up)
        add(one.day, &Figures::shared, one.amount);
    for (const auto& [day, amount] : course.lapsed)
        add(day, &Figures::lapsed, amount);
    for (const auto& [day, amount] : course.written_off)
        add(day, &Figures::written_off, amount);
    figures.opening += before.closing();
}

} // namespace

Report invoice(const Ledger& ledger, const Selection& selection, const ProjectList& projects,
               const std::vector<Pool>& pools, Day today) {
    const bool by_project = selection.by == "project";
    if ((!by_project && selection.by != "pool") || !selection.user.empty() ||
        !selection.job.empty())
        throw Error("an invoice is by project or by pool, and for all users and jobs: leave out "
                    "--by, --user and --job, or --invoice");
    Reckoning reckoning(ledger, pools, today);
    reckoning.update_projects(projects);
    const Period period{selection.period.first,
                        selection.period.has_end() ? selection.period.last : today};
    std::map<Budget, Figures> totals;
    for (const auto& [budget, funds] : reckoning.funds().by_budget)
        if ((!projects || projects->contains(budget.project)) &&
            (selection.pool.empty() || selection.pool == budget.pool))
            add_budget(ledger, reckoning, budget, period,
                       totals[{by_project ? budget.project : "", budget.pool}]);

    Report report{{"project", "pool", "opening", "granted", "shared", "written_off", "used",
                   "lapsed", "closing"}};
    for (const auto& [budget, one] : totals)
        if (one != Figures{})
            report.lines.push_back({budget.project, budget.pool, one.opening, one.granted,
                                    one.shared, one.written_off, one.used, one.lapsed,
                                    one.closing()});
    if (!by_project) {
        report.columns.erase(report.columns.begin());
        for (ReportLine& line : report.lines)
            line.erase(line.begin());
    }
    return report;
}

} // namespace mortise::ledger
