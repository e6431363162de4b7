#include "budget/admission/notices.hpp"

#include "util/strings.hpp"

#include <fmt/format.h>

namespace mortise::budget {

std::vector<Notice> notices_for(const Pool& pool, const std::string& project,
                                const ledger::Funds& funds, ledger::Day today) {
    std::vector<Notice> notices;
    if (funds.granted <= 0)
        return notices;
    const auto percent =
        static_cast<std::uint64_t>(std::max(100.0L * funds.used / funds.granted, 0.0L));
    if (const auto next = std::ranges::upper_bound(pool.warn_at, percent);
        next != pool.warn_at.begin())
        notices.push_back(
            {fmt::format("{} {} {}% of {} until {}", project, pool.name, *std::prev(next),
                         funds.granted, ledger::format_day(funds.left.front().terms.expiry())),
             fmt::format("project {} has used {}% of its {} budget, and has {} {} left",
                         printable(project), percent, pool.name,
                         format_amount(std::max<Amount>(funds.remaining(), 0)), pool.unit)});

    std::map<ledger::Day, Amount> expiring;
    for (const auto& [terms, amount] : funds.left)
        if (pool.warn_days > 0 && amount > 0 &&
            terms.expiry() - today <= std::chrono::days(pool.warn_days))
            expiring[terms.expiry()] += amount;
    for (const auto& [day, amount] : expiring)
        notices.push_back(
            {fmt::format("{} {} until {}", project, pool.name, ledger::format_day(day)),
             fmt::format("project {} loses {} {} of its {} budget unless it uses them by {}",
                         printable(project), format_amount(amount), pool.unit, pool.name,
                         ledger::format_day(day))});
    return notices;
}

} // namespace mortise::budget
