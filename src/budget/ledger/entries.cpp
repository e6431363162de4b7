#include "budget/ledger/entries.hpp"

#include "budget/ledger/statement.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::ledger {
namespace {

/// With only an end, it would pay for all of the past, and free the grants that did.
Terms starting_today(Terms terms, Time now) {
    Period& period = terms.period;
    if (period.has_end() && !period.has_start()) {
        period.first = day_of(now);
        if (period.last < period.first)
            throw Error("{} is past: give the first day too, or a later end",
                        format_day(period.last));
    }
    return terms;
}

/// What a row says, whatever file it stands in and however that spells it.
std::string content_of(const Grant& grant) {
    const Terms& terms = grant.allowance.terms;
    return fmt::format("{}\n{}\n{}\n{}\n{}\n{}{}", grant.budget.project, grant.budget.pool,
                       grant.allowance.amount, format_period(terms.period), terms.carry_over,
                       grant.note, terms.shared ? "\nshared" : "");
}

std::string with_note(const std::string& text, const std::string& note) {
    return note.empty() ? text : text + ": " + note;
}

} // namespace

std::vector<bool> add_grants(Ledger& ledger, const std::vector<Grant>& grants,
                             Signature signature) {
    std::vector<bool> added;
    std::map<std::string, unsigned> repeats; // two equal rows are two grants
    for (const Grant& grant : grants) {
        const std::string content = content_of(grant);
        const std::string source =
            grant.line == 0 ? "" : fmt::format("{}\n{}", ++repeats[content], content);
        signature.note = grant.note;
        added.push_back(!ledger.has_source(source));
        try {
            const auto& [terms, amount] = grant.allowance;
            if (added.back())
                ledger.add("grant", grant.budget, {starting_today(terms, signature.time), amount},
                           signature, source);
        } catch (const Error& error) {
            if (grant.line == 0)
                throw;
            throw Error("line {}: {}", grant.line, error.what());
        }
    }
    return added;
}

void transfer(Ledger& ledger, const Transfer& wish, const Funds& funds, Amount held,
              const Signature& signature) {
    const auto& [from, to, wanted, period] = wish;
    if (to == from.project)
        throw Error("{} is both the giver and the receiver: name two projects", to);
    std::vector<Allowance> movable;
    Amount in_force = funds.remaining() - held;
    const auto offer = [&](const Terms& terms, Amount amount) {
        if (amount <= 0 || !period.contains(terms.period.first) ||
            !period.contains(terms.period.last))
            return Amount{0};
        movable.push_back({terms, amount});
        return amount;
    };
    for (const auto& [terms, left] : funds.left)
        in_force -= offer(terms, std::min(left, in_force));
    if (period != Period{})
        for (const auto& [terms, amount] : funds.upcoming)
            offer(terms, amount);

    Amount available = 0;
    for (const Allowance& part : movable)
        available += part.amount;
    if (wanted > available)
        throw Error("{} has {} available in {}{}, which is less than {}: transfer less",
                    from.project, format_amount(available), from.pool,
                    period == Period{} ? "" : " from grants within " + format_period(period),
                    format_amount(wanted));
    Signature giver = signature;
    Signature receiver = signature;
    giver.note = with_note("to " + to, signature.note);
    receiver.note = with_note("from " + from.project, signature.note);
    Amount rest = wanted;
    for (const auto& [terms, amount] : movable)
        if (const Amount part = std::min(rest, amount); part > 0) {
            ledger.add("transfer", from, {terms, -part}, giver);
            ledger.add("transfer", {to, from.pool}, {terms, part}, receiver);
            rest -= part;
        }
}

std::map<Budget, Amount> refund(Ledger& ledger, const std::string& job, const Period& period,
                                const Signature& signature) {
    std::vector<Charge> charges;
    std::set<std::pair<std::string, std::string>> owners;
    for (const Row& row : ledger.database().rows(
             fmt::format(
                 "SELECT project, pool, user, day, -sum(amount), run, age FROM charges WHERE {} "
                 "AND day BETWEEN ? AND ? GROUP BY run, project, pool, user, day, age",
                 charges_of_job(job)),
             {number_of(period.first), number_of(period.last)})) {
        charges.push_back({"refund",
                           {row.text(0), row.text(1)},
                           row.text(2),
                           row.day(3),
                           row.number(4),
                           row.number(5),
                           std::chrono::days(row.number(6))});
        owners.emplace(charges.back().budget.project, charges.back().user);
    }
    if (charges.empty())
        throw Error("job {} has not been charged: a run is, within seconds of its end", job);
    if (owners.size() > 1 && period == Period{})
        throw Error("job {0} was charged to several projects or users, as Slurm reuses ids: see "
                    "`mortise statement --job {0}`, and give a --period",
                    job);
    std::map<Budget, Amount> refunded;
    for (const Charge& charge : charges)
        if (charge.amount != 0) {
            ledger.add(charge, signature);
            refunded[charge.budget] -= charge.amount;
        }
    if (refunded.empty())
        throw Error("job {} has been refunded already, or was free", job);
    return refunded;
}

void correct_granted(Ledger& ledger, const Budget& budget, Allowance change,
                     const Signature& signature) {
    change.terms = starting_today(change.terms, signature.time);
    Amount granted = 0;
    std::vector<std::string> others;
    for (const auto& [terms, amount] : ledger.allowances(budget))
        if (terms == change.terms)
            granted = amount;
        else
            others.push_back(
                (terms.period == Period{} ? "no period"
                                          : "--period " + format_period(terms.period)) +
                (terms.carry_over ? " --carry-over" : "") + (terms.shared ? " --shared" : ""));
    if (granted + change.amount < 0)
        throw Error("{} has been granted only {} in {} on these terms: take back less{}{}",
                    budget.project, format_amount(granted), budget.pool,
                    others.empty() ? "" : ", or give ", fmt::join(others, " or "));
    ledger.add("correction", budget, change, signature);
}

void correct_used(Ledger& ledger, const Budget& budget, Day day, Amount change,
                  const Signature& signature) {
    if (day > day_of(signature.time))
        throw Error("{} is in the future: give a day that has come", format_day(day));
    const Amount used = ledger.database().number(
        "SELECT sum(amount) FROM days WHERE project = ? AND pool = ? AND day <= ?",
        {budget.project, budget.pool, number_of(day)});
    if (used + change < 0 || used + change > largest_total)
        throw Error("{} had used {} of {} by {}, and that cannot change by {}: correct it by less",
                    budget.project, format_amount(used), budget.pool, format_day(day),
                    format_amount(change));
    ledger.add({.kind = "correction", .budget = budget, .day = day, .amount = change}, signature);
}

} // namespace mortise::ledger
