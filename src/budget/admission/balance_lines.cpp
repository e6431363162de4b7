#include "budget/admission/balance_lines.hpp"

namespace mortise::budget {
namespace {

Amount sum_for(const Totals& totals, const ledger::Budget& budget) {
    Amount sum = 0;
    for (auto entry = totals.lower_bound({budget});
         entry != totals.end() && entry->first.budget == budget; ++entry)
        sum = capped_sum(sum, entry->second);
    return sum;
}

void add_expiry(const ledger::Funds& funds, bool only_shared, std::optional<ledger::Day>& expires) {
    for (const auto& [terms, amount] : funds.left)
        if (amount > 0 && (terms.shared || !only_shared) &&
            terms.expiry() < expires.value_or(ledger::Period::never_last))
            expires = terms.expiry();
}

const char* state_of(const LiveJob& job) {
    if (job.stage == LiveJob::Stage::waiting)
        return job.lacks_funds() ? "unfunded" : "waiting";
    return job.stage == LiveJob::Stage::running ? "running" : "ended";
}

} // namespace

BalanceLine balance_line(const Position& position, const std::string& project, const Pool& pool) {
    const ledger::Budget budget{project, pool.name};
    const Headroom& room = position.room;
    const ledger::Funds& funds = room.funds().of(budget);
    BalanceLine line{.budget = budget,
                     .unit = pool.unit,
                     .balance = {funds.granted, funds.used + funds.passed_up,
                                 sum_for(position.held, budget) + room.lent_by(budget),
                                 room.of_budget(budget)},
                     .shared = room.of_budget(budget) - room.of_own_grants(budget),
                     .wanted = sum_for(position.wanted, budget),
                     .burn_rate = funds.burn_rate,
                     .runs_out = funds.runs_out};
    add_expiry(funds, false, line.expires);
    for (const ledger::Budget& sharer : room.funds().sharers_above(budget)) {
        const ledger::Funds& above = room.funds().of(sharer);
        add_expiry(above, true, line.expires);
        if (above.shares && line.runs_out)
            line.runs_out = above.runs_out ? std::max(above.runs_out, line.runs_out) : std::nullopt;
    }
    for (const auto& [user, member] : funds.members)
        if (const Payer payer{budget, user}; member.cap)
            line.caps[user] = {*member.cap, member.used,
                               position.held.contains(payer) ? position.held.at(payer) : 0,
                               room.of(payer)};
    return line;
}

Balance rolled_up(const Position& position, const std::set<std::string>& family,
                  const std::string& pool) {
    Balance sum;
    for (const std::string& project : family) {
        const ledger::Budget budget{project, pool};
        const ledger::Funds& funds = position.room.funds().of(budget);
        sum.granted = capped_sum(sum.granted, funds.granted);
        sum.used =
            std::min(sum.used + funds.used + funds.passed_up - funds.from_below, largest_total);
        sum.held = capped_sum(sum.held, sum_for(position.held, budget));
    }
    sum.available = sum.granted - sum.used - sum.held;
    return sum;
}

ledger::Report holds_report(const Balances& balances, const ledger::Selection& selection,
                            const ledger::ProjectList& projects) {
    ledger::Report report{{"job", "project", "user", "state", "pool", "amount"}};
    balances.visit_commitments([&](const Commitment& commitment) {
        const LiveJob& job = commitment.job;
        const PricedJob& priced = *job.priced;
        if ((projects && !projects->contains(priced.project)) ||
            (!selection.user.empty() && selection.user != priced.user))
            return;
        for (const auto& [pool, each] : *commitment.cost)
            if (selection.pool.empty() || selection.pool == pool)
                report.lines.push_back({job.members.empty()
                                            ? job.run.label
                                            : fmt::format("{}_[{}]", job.run.parent, job.members),
                                        priced.project, priced.user, state_of(job), pool,
                                        capped_product(each, priced.members)});
    });
    return report;
}

} // namespace mortise::budget
