#include "budget/ledger/reckoning.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <cmath>

namespace mortise::ledger {
namespace {

/// Older use counts for less than a thousandth.
constexpr int half_lives_counted = 10;

bool is_shared(const Allowance& allowance) {
    return allowance.terms.shared && allowance.amount > 0;
}

std::vector<Terms> shared_terms(const std::vector<Allowance>& allowances) {
    std::vector<Terms> terms;
    for (const Allowance& allowance : allowances)
        if (is_shared(allowance))
            terms.push_back(allowance.terms);
    return terms;
}

} // namespace

const Funds& AllFunds::of(const Budget& budget) const {
    static const Funds none;
    const auto found = by_budget.find(budget);
    return found == by_budget.end() ? none : *found->second;
}

std::vector<Budget> AllFunds::sharers_above(const Budget& budget) const {
    std::vector<Budget> sharers;
    for (std::string& project : tree->above(budget.project)) {
        Budget above{std::move(project), budget.pool};
        if (const Funds& funds = of(above);
            funds.shares || std::ranges::any_of(funds.upcoming, is_shared))
            sharers.push_back(std::move(above));
    }
    return sharers;
}

Reckoning::Reckoning(const Ledger& ledger, std::vector<Pool> pools, Day today, Day last_counted)
    : ledger_(&ledger), pools_(std::move(pools)),
      last_counted_(last_counted), funds_{today, std::make_shared<const Tree>(ledger.tree())} {}

void Reckoning::update(const std::set<Budget>& touched) {
    std::set<std::pair<std::ptrdiff_t, Budget>> due; // the deepest first, so that each comes once
    const auto add = [&](const Budget& budget) {
        due.emplace(-std::ssize(funds_.tree->above(budget.project)), budget);
    };
    std::set<std::string> shared_anew;
    for (const Budget& budget : touched) {
        std::vector<Allowance> allowances = ledger_->allowances(budget);
        if (shared_terms(allowances) != shared_terms(allowances_[budget]))
            shared_anew.insert(budget.pool);
        allowances_[budget] = std::move(allowances);
        add(budget);
    }
    if (!shared_anew.empty())
        for (const auto& [budget, funds] : funds_.by_budget)
            if (shared_anew.contains(budget.pool))
                add(budget);
    while (!due.empty()) {
        const Budget budget = due.extract(due.begin()).value().second;
        if (const auto pool = std::ranges::find(pools_, budget.pool, &Pool::name);
            pool != pools_.end())
            std::ranges::for_each(work_out(budget, *pool), add);
    }
}

void Reckoning::update_projects(const std::optional<std::set<std::string>>& projects) {
    std::set<Budget> budgets = ledger_->budgets();
    if (projects &&
        ledger_->database().number("SELECT 1 FROM grants WHERE shared = 1 LIMIT 1") == 0)
        std::erase_if(budgets, [&](const Budget& one) { return !projects->contains(one.project); });
    update(budgets);
}

std::string Reckoning::payer_above(const Budget& budget, const DailyUse& use) const {
    const auto pays = [&](const Allowance& allowance) {
        return is_shared(allowance) &&
               (allowance.terms.covers(use.day) || allowance.terms.covers(use.since));
    };
    for (const std::string& project : funds_.tree->above(budget.project, use.since))
        if (const auto own = allowances_.find({project, budget.pool});
            own != allowances_.end() && std::ranges::any_of(own->second, pays))
            return project;
    return "";
}

Day Reckoning::start_of_grants(const Budget& budget, bool only_shared) const {
    Day start = Period::never_last;
    if (const auto own = allowances_.find(budget); own != allowances_.end())
        for (const auto& [terms, amount] : own->second)
            if (amount > 0 && terms.covers(funds_.today) && (terms.shared || !only_shared))
                start = std::min(start, terms.period.first);
    return start;
}

Course Reckoning::course_of(const Budget& budget, std::vector<DailyUse>& use,
                            const std::optional<Period>& traced) const {
    use = ledger_->use(budget, last_counted_);
    if (const auto below = from_below_.find(budget); below != from_below_.end())
        for (const auto& [days, amount] : below->second)
            use.push_back({days.first, days.second, amount, true});
    std::ranges::stable_sort(use, {}, &DailyUse::day);
    const auto own = allowances_.find(budget);
    return course_until(
        funds_.today, own == allowances_.end() ? std::vector<Allowance>{} : own->second, use,
        [&](const DailyUse& one) { return !payer_above(budget, one).empty(); }, traced);
}

void Reckoning::add_members(const Budget& budget, const Pool& pool, Funds& funds) const {
    const Day today = funds_.today;
    const Day first =
        today - std::chrono::ceil<std::chrono::days>(half_lives_counted * pool.half_life);
    for (const Row& row : ledger_->database().rows(
             "SELECT user, day, amount FROM days WHERE project = ? AND pool = ? AND day >= ?",
             {budget.project, budget.pool, number_of(first)})) {
        const std::chrono::duration<double> age = today - std::min(row.day(1), today);
        const double weighed = in_units(row.number(2)) * std::exp2(-age / pool.half_life);
        funds.members[lower_case(row.text(0))].recent_use += weighed;
    }

    for (const auto& [user, cap] : ledger_->caps(budget)) {
        Day start = start_of_grants(budget, false);
        for (const std::string& project : funds_.tree->above(budget.project))
            start = std::min(start, start_of_grants({project, budget.pool}, true));
        Member& member = funds.members[lower_case(user)];
        member.cap = cap;
        member.used = ledger_->database().number(
            "SELECT sum(amount) FROM days WHERE project = ? AND pool = ? AND user = ? AND day "
            "BETWEEN ? AND ?",
            {budget.project, budget.pool, user, number_of(start), number_of(last_counted_)});
    }
}

std::set<Budget> Reckoning::work_out(const Budget& budget, const Pool& pool) {
    std::vector<DailyUse> use;
    Course course = course_of(budget, use);
    Funds& funds = course.funds;
    const Day shared_since = start_of_grants(budget, true);
    for (const DailyUse& one : use)
        funds.from_below += one.is_from_below && one.day >= shared_since ? one.amount : 0;
    Flows flows;
    for (const DailyUse& one : course.passed_up) {
        const std::string payer = payer_above(budget, one);
        flows[{payer, one.day, one.since}] += one.amount;
        funds.passed_up += one.day >= start_of_grants({payer, budget.pool}, true) ? one.amount : 0;
    }
    add_members(budget, pool, funds);
    funds_.by_budget[budget] = std::make_shared<const Funds>(std::move(funds));

    Flows change = flows;
    for (const auto& [place, amount] : std::exchange(passed_up_[budget], std::move(flows)))
        change[place] -= amount;
    std::set<Budget> payers;
    for (const auto& [place, amount] : change)
        if (const auto& [payer, day, since] = place; amount != 0)
            from_below_[*payers.insert({payer, budget.pool}).first][{day, since}] += amount;
    return payers;
}

} // namespace mortise::ledger
