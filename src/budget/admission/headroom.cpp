#include "budget/admission/headroom.hpp"

#include <algorithm>

namespace mortise::budget {

void add_to(Totals& totals, const std::string& project, const std::string& user, const Cost& cost,
            std::uint64_t times) {
    for (const auto& [pool, amount] : cost) {
        Amount& total = totals[{{project, pool}, user}];
        total = capped_sum(total, capped_product(amount, times));
    }
}

Headroom::Headroom(std::shared_ptr<const ledger::AllFunds> funds, std::optional<ledger::Day> day)
    : funds_(std::move(funds)), day_(std::max(funds_->today, day.value_or(funds_->today))) {}

Headroom::Left Headroom::left_of(const ledger::Budget& budget) const {
    if (const auto known = left_.find(budget); known != left_.end())
        return known->second;
    const ledger::Funds& funds = funds_->of(budget);
    Amount overdraft = -funds.remaining();
    for (const ledger::Allowance& part : funds.left)
        overdraft += part.amount;
    if (std::ranges::any_of(funds.upcoming,
                            [&](const auto& part) { return part.terms.period.first <= day_; }))
        overdraft = 0; // a new period starts without it
    Left left{.own = -overdraft};
    for (const auto* parts : {&funds.left, &funds.upcoming})
        for (const auto& [terms, amount] : *parts)
            if (terms.covers(day_))
                (terms.shared ? left.shared : left.own) += amount;
    return left;
}

Amount Headroom::of_own_grants(const ledger::Budget& budget) const {
    const Left left = left_of(budget);
    return left.own + left.shared;
}

Amount Headroom::lent_by(const ledger::Budget& budget) const {
    return left_of(budget).lent;
}

Amount Headroom::of_budget(const ledger::Budget& budget) const {
    Amount room = of_own_grants(budget);
    for (const ledger::Budget& sharer : funds_->sharers_above(budget))
        room = std::min(room + left_of(sharer).shared, largest_total);
    return room;
}

std::optional<Amount> Headroom::of_cap(const Payer& payer) const {
    const auto& members = funds_->of(payer.budget).members;
    const auto member = members.find(payer.user);
    if (member == members.end() || !member->second.cap)
        return std::nullopt;
    const auto taken = taken_from_caps_.find(payer);
    return *member->second.cap - member->second.used -
           (taken == taken_from_caps_.end() ? 0 : taken->second);
}

Amount Headroom::of(const Payer& payer) const {
    return std::min(of_budget(payer.budget), of_cap(payer).value_or(largest_total));
}

void Headroom::take(const Payer& payer, Amount amount) {
    if (of_cap(payer))
        taken_from_caps_[payer] = capped_sum(taken_from_caps_[payer], amount);
    const auto draw = [&](Amount& source) {
        const Amount part = std::clamp<Amount>(source, 0, amount);
        source -= part;
        amount -= part;
        return part;
    };
    const auto open = [&](const ledger::Budget& budget) -> Left& {
        return left_.try_emplace(budget, left_of(budget)).first->second;
    };
    Left& own = open(payer.budget);
    draw(own.own);
    draw(own.shared);
    if (amount > 0)
        for (const ledger::Budget& sharer : funds_->sharers_above(payer.budget)) {
            Left& above = open(sharer);
            above.lent += draw(above.shared);
        }
    own.own = std::max(own.own - amount, -largest_total);
}

void Headroom::take(const Totals& totals) {
    for (const auto& [payer, amount] : totals)
        take(payer, amount);
}

} // namespace mortise::budget
