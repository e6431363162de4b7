#include "budget/ledger/timeline.hpp"

#include <algorithm>

namespace mortise::ledger {
namespace {

constexpr std::chrono::days traced_each_way{366};
constexpr std::chrono::days least_each_way{7};

/// From before the first use or change of the grants, to after the last such change and the ending.
Period telling_days(const Timeline& timeline, const std::vector<DailyUse>& use) {
    using std::chrono::days;
    Period shown{timeline.today - least_each_way, timeline.today + least_each_way};
    const auto take_in = [&](Day day) {
        shown = {std::min(shown.first, day - days(1)), std::max(shown.last, day + days(2))};
    };
    for (const Allowance& grant : timeline.grants)
        for (const Day day : {grant.terms.period.first, grant.terms.expiry()})
            if (std::chrono::abs(day - timeline.today) < traced_each_way)
                take_in(day);
    if (!use.empty())
        take_in(use.front().day);
    if (timeline.ending)
        take_in(timeline.ending->day);
    return shown;
}

} // namespace

std::vector<Timeline> timelines(const Ledger& ledger, const std::string& project,
                                const std::vector<Pool>& pools, Day today) {
    Reckoning reckoning(ledger, pools, today);
    reckoning.update_projects(std::set{project});
    std::vector<Timeline> found;
    for (const Pool& pool : pools) {
        std::vector<DailyUse> use;
        Course course = reckoning.course_of(
            {project, pool.name}, use, Period{today - traced_each_way, today + traced_each_way});
        Timeline timeline{pool.name, today, ledger.allowances({project, pool.name}),
                          std::move(course.days), course.ending};
        std::erase_if(timeline.grants, [](const Allowance& grant) { return grant.amount == 0; });
        std::ranges::sort(timeline.grants, {}, &Allowance::terms);
        std::erase_if(timeline.days, [shown = telling_days(timeline, use)](const DayFunds& one) {
            return !shown.contains(one.day);
        });
        found.push_back(std::move(timeline));
    }
    return found;
}

} // namespace mortise::ledger
