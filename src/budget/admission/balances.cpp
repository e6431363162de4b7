#include "budget/admission/balances.hpp"

#include "util/error.hpp"

#include <algorithm>

namespace mortise::budget {
namespace {

constexpr std::size_t most_estimates = 1000;

Amount amount_in(const Totals& totals, const ledger::Budget& budget) {
    const auto found = totals.find(budget);
    return found == totals.end() ? 0 : found->second;
}

void add_all(Totals& totals, const Totals& more) {
    for (const auto& [budget, amount] : more)
        add_to(totals, budget.project, {{budget.pool, amount}});
}

} // namespace

void Balances::set_funds(const FundsByBudget& changed, std::optional<Settled> settled) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [budget, funds] : changed)
        funds_[budget] = funds;
    if (settled)
        settled_ = std::move(settled);
    std::erase_if(updates_, [](const CheckedUpdate& one) { return !one.verdict.admitted; });
    count_commitments();
}

void Balances::set_commitments(std::shared_ptr<const Commitments> listed, Moment asked) {
    const std::scoped_lock lock(mutex_);
    if (listed)
        listed_.swap(listed); // the old one is freed after the lock
    confirmed_ = asked;
    std::erase_if(admitted_, [&](const auto& entry) {
        return listed_->ids.contains(entry.first) || entry.second.when + grace < asked;
    });
    // Slurm makes a change under the lock in which it asked about it.
    std::erase_if(updates_, [&](const CheckedUpdate& one) { return one.when < asked; });
    count_commitments();
}

bool Balances::is_settled(const LiveJob& job) const {
    return settled_ && (settled_->recent.contains(job.run.key) ||
                        (job.stage == LiveJob::Stage::ended && job.run.ended < settled_->until));
}

void Balances::count_commitments() {
    held_by_started_.clear();
    if (listed_)
        for (const Commitment& commitment : listed_->started)
            if (!is_settled(commitment.job))
                add_to(held_by_started_, commitment.job.run.project, *commitment.cost);
    held_unlisted_.clear();
    for (const auto& [id, one] : admitted_)
        add_to(held_unlisted_, one.job.priced.project, one.job.cost);
    for (const CheckedUpdate& one : updates_)
        add_all(held_unlisted_, one.extra);
}

Balance Balances::balance(const ledger::Budget& budget) const {
    Balance balance{.held = amount_in(held_by_started_, budget) +
                            amount_in(held_unlisted_, budget) +
                            amount_in(listed_->held_by_waiting, budget)};
    if (const auto funds = funds_.find(budget); funds != funds_.end()) {
        balance.granted = funds->second.granted;
        balance.used = funds->second.used;
    }
    return balance;
}

Verdict Balances::decide(const Question& question, Moment now) {
    const std::scoped_lock lock(mutex_);
    if (const auto* submission = std::get_if<Submission>(&question))
        return admit(*submission, now);
    return check_update(std::get<PricedUpdate>(question), now);
}

Verdict Balances::admit(const Submission& submission, Moment now) {
    const PricedJob& priced = submission.priced;
    const Quote quote = quote_for(listed_->prices, priced,
                                  [this](const ledger::Budget& budget) { return balance(budget); });
    if (!submission.estimate.empty()) {
        if (estimates_.size() == most_estimates)
            estimates_.pop_back();
        estimates_.push_front({submission.estimate, submission.owner, quote});
        return {.message = fmt::format("the job was only priced, as {} is set", estimate_variable)};
    }
    Verdict verdict = quote.verdict;
    if (verdict.admitted && !listed_->prices.index->site().dry_run) {
        verdict.commitment = fmt::format("{:016x}", random_());
        verdict.standing.fair_share =
            shares_.points(listed_->prices.index->site(), priced.project, quote.cost);
        admitted_[verdict.commitment] = {{priced, submission.owner, quote.cost}, now};
        add_to(held_unlisted_, priced.project, quote.cost);
    }
    return verdict;
}

Balances::CheckedUpdate Balances::judge(const PricedUpdate& update, Moment now) const {
    Circumstances circumstances{.listed = listed_.get(), .now = ledger::now()};
    circumstances.confirmed =
        circumstances.now - std::chrono::ceil<std::chrono::seconds>(now - confirmed_).count();
    if (const auto admitted = admitted_.find(update.commitment); admitted != admitted_.end())
        circumstances.newcomer = &admitted->second.job;
    for (const CheckedUpdate& one : updates_)
        if (one.verdict.admitted)
            circumstances.earlier.push_back(&one.update);
    try {
        Totals extra = extra_commitment(update, circumstances);
        for (const auto& [budget, amount] : extra)
            if (const Pool& pool = *listed_->prices.index->site().find_pool(budget.pool);
                pool.when_spent == WhenSpent::refuse &&
                amount > std::max<Amount>(balance(budget).available(), 0))
                throw Error("{}: ask for less, or for a grant",
                            describe_shortage(pool, budget.project, amount, "this change",
                                              balance(budget)));
        return {update, {.admitted = true}, std::move(extra), now};
    } catch (const Error& refusal) {
        return {update, {.message = refusal.what()}, {}, now};
    }
}

Verdict Balances::check_update(const PricedUpdate& update, Moment now) {
    if (updates_.empty() || updates_.back().update != update) {
        updates_.push_back(judge(update, now));
        add_all(held_unlisted_, updates_.back().extra);
    }
    updates_.back().when = now;
    return updates_.back().verdict;
}

void Balances::withdraw(const std::string& commitment) {
    const std::scoped_lock lock(mutex_);
    if (admitted_.erase(commitment) > 0)
        count_commitments();
}

Review Balances::review() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Commitments> listed = listed_;
    Totals left;
    for (const auto& [budget, funds] : funds_)
        left[budget] = funds.remaining();
    for (const auto& [budget, amount] : held_by_started_)
        left[budget] -= amount;

    std::map<ledger::Budget, double> running;
    const auto since_listed = static_cast<double>(ledger::now() - listed->time);
    for (const Commitment& commitment : listed->started)
        if (const ledger::Run& run = commitment.job.run;
            commitment.job.stage == LiveJob::Stage::running) {
            const std::chrono::duration<double> limit = run.limit;
            const double part =
                (static_cast<double>(run.elapsed.count()) + since_listed) / limit.count();
            for (const auto& [pool, amount] : *commitment.cost)
                running[{run.project, pool}] += in_units(amount) * std::clamp(part, 0.0, 1.0);
        }
    shares_.update(listed->prices.index->site(), funds_, running);
    const FairShares shares = shares_;
    lock.unlock();
    return budget::review(*listed, std::move(left), shares);
}

bool Balances::is_ready() const {
    const std::scoped_lock lock(mutex_);
    return listed_ && settled_;
}

ledger::Time Balances::settled_until() const {
    const std::scoped_lock lock(mutex_);
    return settled_ ? settled_->until : 0;
}

std::set<std::string> Balances::projects() const {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> names;
    const auto add = [&](const auto& by_budget) {
        for (const auto& entry : by_budget)
            names.insert(entry.first.project);
    };
    add(funds_);
    add(held_by_started_);
    add(held_unlisted_);
    if (listed_)
        add(listed_->held_by_waiting);
    return names;
}

std::pair<ledger::Funds, Balance> Balances::position(const ledger::Budget& budget) const {
    const std::scoped_lock lock(mutex_);
    if (!listed_)
        throw Error("what jobs hold is unknown until slurmctld answers: try again in a minute");
    const auto funds = funds_.find(budget);
    return {funds == funds_.end() ? ledger::Funds{} : funds->second, balance(budget)};
}

std::optional<Quote> Balances::estimate(const std::string& name, std::uint32_t owner) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        estimates_, [&](const Estimate& one) { return one.name == name && one.owner == owner; });
    return found == estimates_.end() ? std::nullopt : std::optional(found->quote);
}

} // namespace mortise::budget
