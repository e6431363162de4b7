#include "budget/ledger/funds.hpp"

#include <algorithm>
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
            return std::tuple(pocket.terms.expiry(), pocket.terms.period.last, pocket.terms.shared,
                              pocket.terms);
        });
    }

    void move_to(Day day) {
        for (Pocket& pocket : pockets_) {
            const Period& period = pocket.terms.period;
            // A grant pays for no day before its first, so its period starts without a debt.
            if (day_ < period.first && period.first <= day && pocket.amount > 0 && debt_ != 0)
                written_off[period.first] += std::exchange(debt_, 0);
            if (pocket.terms.carry_over && day_ <= period.last && period.last < day)
                pocket.amount -= std::exchange(pocket.drawn, 0);
        }
        day_ = day;
    }

    /// A negative amount goes back to the grants that paid last. A run that outlasts the grants
    /// on which it started still draws on them, for what those of the day lack.
    void spend(const DailyUse& use) {
        const auto pays = [&](const Pocket& pocket, Day day) {
            return pocket.terms.covers(day) && (pocket.terms.shared || !use.is_from_below);
        };
        const Amount of_others = std::max<Amount>(debt_, 0);
        debt_ += use.amount;
        for (const Day day : {day_, std::min(use.since, day_)})
            for (Pocket& pocket : pockets_)
                if (debt_ > of_others && pays(pocket, day))
                    draw(pocket, std::min(debt_ - of_others, pocket.amount - pocket.drawn));
        for (auto pocket = pockets_.rbegin(); pocket != pockets_.rend(); ++pocket)
            if (debt_ < 0 && pays(*pocket, day_))
                draw(*pocket, std::max(debt_, -pocket->drawn));
    }

    /// Gives up to `most` of the overdraft to another payer.
    Amount pass_on(Amount most) {
        const Amount part = std::max<Amount>(std::min(debt_, most), 0);
        debt_ -= part;
        return part;
    }

    [[nodiscard]] bool is_overdrawn() const { return debt_ > 0; }

    [[nodiscard]] Funds funds() const {
        Funds funds{.used = debt_};
        for (const Pocket& pocket : pockets_)
            if (pocket.terms.covers(day_)) {
                funds.granted += pocket.amount;
                funds.used += pocket.drawn;
                funds.left.push_back({pocket.terms, pocket.amount - pocket.drawn});
                funds.shares = funds.shares || (pocket.terms.shared && pocket.amount > 0);
            } else if (day_ < pocket.terms.period.first) {
                funds.upcoming.push_back({pocket.terms, pocket.amount});
            }
        return funds;
    }

    [[nodiscard]] std::map<Day, Amount> lapsed() const {
        std::map<Day, Amount> lost;
        for (const Pocket& pocket : pockets_)
            if (pocket.terms.expiry() < day_)
                lost[pocket.terms.expiry()] += pocket.amount - pocket.drawn;
        return lost;
    }

    std::map<Day, Amount> written_off;

private:
    struct Pocket {
        Terms terms;
        Amount amount = 0;
        Amount drawn = 0;
    };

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
        purse.spend({day, day, day == today ? 0 : burn_rate});
        if (purse.is_overdrawn())
            return day;
    }
    return std::nullopt;
}

/// Notes each day of a period, as a purse passes it.
class Tracer {
public:
    Tracer(const std::optional<Period>& period, Course& course)
        : next_(period ? period->first : Period::never_last),
          last_(period ? period->last : Period::always_first), course_(course) {}

    void pass_days_before(Day day, Purse& purse) {
        for (; next_ < day && next_ <= last_; next_ += days(1)) {
            purse.move_to(next_);
            const Funds funds = purse.funds();
            course_.days.push_back({next_, funds.granted, funds.used, passed_up_});
        }
    }

    void pass_up(const DailyUse& use) { passed_up_ += use.day >= next_ ? use.amount : 0; }

    /// Nothing runs on an empty budget, so the forecast never overdraws it.
    void look_ahead(Day today, Purse purse, Amount burn_rate) {
        pass_days_before(today + days(1), purse);
        while (next_ <= last_) {
            const Amount before = purse.funds().remaining();
            purse.move_to(next_);
            const Amount lost = purse.lapsed()[next_ - days(1)];
            const Amount left = std::max<Amount>(purse.funds().remaining(), 0);
            purse.spend({next_, next_, std::min(left, burn_rate)});
            if (!course_.ending && before > 0 && lost >= before)
                course_.ending = {next_ - days(1), lost};
            else if (!course_.ending && left > 0 && left <= burn_rate)
                course_.ending = {next_};
            pass_days_before(next_ + days(1), purse);
        }
    }

private:
    Day next_;
    Day last_;
    Course& course_;
    Amount passed_up_ = 0;
};

} // namespace

Course course_until(Day today, const std::vector<Allowance>& allowances,
                    const std::vector<DailyUse>& use,
                    const std::function<bool(const DailyUse&)>& is_covered,
                    const std::optional<Period>& traced) {
    Purse purse(allowances);
    Course course;
    Tracer tracer(traced, course);
    for (DailyUse one : use) {
        one.day = std::min(one.day, today); // the clock may have been set back
        tracer.pass_days_before(one.day, purse);
        purse.move_to(one.day);
        purse.spend(one);
        if (purse.is_overdrawn() && one.amount > 0 && is_covered(one))
            tracer.pass_up(course.passed_up.emplace_back(
                DailyUse{one.day, one.since, purse.pass_on(one.amount), true}));
    }
    tracer.pass_days_before(today, purse);
    purse.move_to(today);
    course.lapsed = purse.lapsed();
    course.written_off = purse.written_off;
    Funds& funds = course.funds = purse.funds();
    funds.burn_rate = burn_rate(today, use);
    funds.runs_out = funds.remaining() <= 0 && funds.used > 0
                         ? today
                         : day_it_runs_out(purse, today, funds.burn_rate);
    if (traced)
        tracer.look_ahead(today, purse, funds.burn_rate);
    return course;
}

} // namespace mortise::ledger
