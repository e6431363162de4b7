#include "budget/ledger/funds.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace mortise::ledger {
namespace {

using std::chrono::days;

constexpr days burn_window{14};
constexpr days forecast{3653};

/// A budget, moved through the days.
class Purse {
public:
    explicit Purse(const std::vector<Allowance>& allowances) {
        for (const Allowance& allowance : allowances)
            pockets_.push_back({allowance.terms, allowance.amount});
        std::ranges::sort(pockets_, {}, [](const Pocket& pocket) {
            return std::tuple(pocket.terms.expiry(), pocket.terms.period.last, pocket.terms);
        });
    }

    void move_to(Day day) {
        for (Pocket& pocket : pockets_) {
            const Period& period = pocket.terms.period;
            // A grant pays for no day before its first, so its period starts without a debt.
            if (day_ < period.first && period.first <= day && pocket.amount > 0)
                debt_ = 0;
            if (pocket.terms.carry_over && day_ <= period.last && period.last < day)
                pocket.amount -= std::exchange(pocket.drawn, 0);
        }
        day_ = day;
    }

    /// A negative amount goes back to the grants that paid last.
    void spend(Amount amount) {
        debt_ += amount;
        for (Pocket& pocket : pockets_)
            if (debt_ > 0 && is_in_force(pocket))
                draw(pocket, std::min(debt_, pocket.amount - pocket.drawn));
        for (auto pocket = pockets_.rbegin(); pocket != pockets_.rend(); ++pocket)
            if (debt_ < 0 && is_in_force(*pocket))
                draw(*pocket, std::max(debt_, -pocket->drawn));
    }

    [[nodiscard]] bool is_overdrawn() const { return debt_ > 0; }

    [[nodiscard]] Funds funds() const {
        Funds funds{.used = debt_};
        for (const Pocket& pocket : pockets_)
            if (is_in_force(pocket)) {
                funds.granted += pocket.amount;
                funds.used += pocket.drawn;
                funds.left.push_back({pocket.terms, pocket.amount - pocket.drawn});
            }
        return funds;
    }

private:
    struct Pocket {
        Terms terms;
        Amount amount = 0;
        Amount drawn = 0;
    };

    [[nodiscard]] bool is_in_force(const Pocket& pocket) const {
        return Period{pocket.terms.period.first, pocket.terms.expiry()}.contains(day_);
    }

    void draw(Pocket& pocket, Amount amount) {
        pocket.drawn += amount;
        debt_ -= amount;
    }

    std::vector<Pocket> pockets_; ///< in the order of use
    Day day_ = Period::always_first;
    Amount debt_ = 0;
};

/// Over the last two weeks, or since the first use if that is later.
Amount burn_rate(Day today, const std::vector<DailyUse>& use) {
    if (use.empty())
        return 0;
    const Day first = std::clamp(use.front().day, today - burn_window + days(1), today);
    Amount total = 0;
    for (const DailyUse& one : use)
        total += one.day >= first ? one.amount : 0;
    return std::max<Amount>(total / ((today - first).count() + 1), 0);
}

std::optional<Day> day_it_runs_out(Purse purse, Day today, Amount burn_rate) {
    for (Day day = today; burn_rate > 0 && day < today + forecast; day += days(1)) {
        purse.move_to(day);
        purse.spend(day == today ? 0 : burn_rate);
        if (purse.is_overdrawn())
            return day;
    }
    return std::nullopt;
}

} // namespace

Funds funds_on(Day today, const std::vector<Allowance>& allowances,
               const std::vector<DailyUse>& use, std::chrono::seconds half_life) {
    Purse purse(allowances);
    double recent_use = 0;
    for (const DailyUse& one : use) {
        const Day day = std::min(one.day, today); // the clock may have been set back
        purse.move_to(day);
        purse.spend(one.amount);
        recent_use += in_units(one.amount) *
                      std::exp2(std::chrono::duration<double>(day - today) / half_life);
    }
    purse.move_to(today);
    Funds funds = purse.funds();
    funds.recent_use = std::max(recent_use, 0.0);
    funds.burn_rate = burn_rate(today, use);
    funds.runs_out = funds.remaining() <= 0 && funds.used > 0
                         ? today
                         : day_it_runs_out(purse, today, funds.burn_rate);
    return funds;
}

} // namespace mortise::ledger
