#include "budget/treasury.hpp"

#include "site/error.hpp"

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

void Treasury::set_funds(const FundsByBudget& changed, std::optional<Settled> settled) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [budget, funds] : changed)
        funds_[budget] = funds;
    if (settled)
        settled_ = std::move(settled);
    std::erase_if(amended_, [](const Amended& one) { return !one.verdict.admitted; });
    count_holds();
}

void Treasury::set_listing(std::shared_ptr<const Listing> listing, Moment asked) {
    const std::scoped_lock lock(mutex_);
    if (listing)
        listing_.swap(listing); // the old one is freed after the lock
    confirmed_ = asked;
    std::erase_if(admitted_, [&](const auto& entry) {
        return listing_->tokens.contains(entry.first) || entry.second.when + grace < asked;
    });
    // Slurm makes a change under the lock in which it asked about it.
    std::erase_if(amended_, [&](const Amended& one) { return one.when < asked; });
    count_holds();
}

bool Treasury::is_settled(const LiveJob& job) const {
    return settled_ && (settled_->recent.contains(job.run.key) ||
                        (job.stage == LiveJob::Stage::ended && job.run.ended < settled_->until));
}

void Treasury::count_holds() {
    held_by_started_.clear();
    if (listing_)
        for (const Hold& hold : listing_->started)
            if (!is_settled(hold.job))
                add_to(held_by_started_, hold.job.run.project, *hold.cost);
    held_unlisted_.clear();
    for (const auto& [token, one] : admitted_)
        add_to(held_unlisted_, one.job.order.project, one.job.cost);
    for (const Amended& one : amended_)
        add_all(held_unlisted_, one.extra);
}

Balance Treasury::balance(const ledger::Budget& budget) const {
    Balance balance{.held = amount_in(held_by_started_, budget) +
                            amount_in(held_unlisted_, budget) +
                            amount_in(listing_->held_by_waiting, budget)};
    if (const auto funds = funds_.find(budget); funds != funds_.end()) {
        balance.granted = funds->second.granted;
        balance.used = funds->second.used;
    }
    return balance;
}

Verdict Treasury::decide(const Question& question, Moment now) {
    const std::scoped_lock lock(mutex_);
    if (const auto* submission = std::get_if<Submission>(&question))
        return admit(*submission, now);
    return amend(std::get<Amendment>(question), now);
}

Verdict Treasury::admit(const Submission& submission, Moment now) {
    const Order& order = submission.order;
    const Quote quote = quote_for(listing_->prices, order,
                                  [this](const ledger::Budget& budget) { return balance(budget); });
    if (!submission.estimate.empty()) {
        if (estimates_.size() == most_estimates)
            estimates_.pop_back();
        estimates_.push_front({submission.estimate, submission.owner, quote});
        return {.message = fmt::format("the job was only priced, as {} is set", estimate_variable)};
    }
    Verdict verdict = quote.verdict;
    if (verdict.admitted && !listing_->prices.index->site().dry_run) {
        verdict.token = fmt::format("{:016x}", random_());
        verdict.standing.fair_share =
            shares_.points(listing_->prices.index->site(), order.project, quote.cost);
        admitted_[verdict.token] = {{order, submission.owner, quote.cost}, now};
        add_to(held_unlisted_, order.project, quote.cost);
    }
    return verdict;
}

Treasury::Amended Treasury::judge(const Amendment& amendment, Moment now) const {
    Circumstances circumstances{.listing = listing_.get(), .now = ledger::now()};
    circumstances.confirmed =
        circumstances.now - std::chrono::ceil<std::chrono::seconds>(now - confirmed_).count();
    for (const auto& [token, one] : admitted_)
        if (amendment.tokens.empty() || std::ranges::count(amendment.tokens, token) > 0)
            circumstances.newcomers.push_back(&one.job);
    for (const Amended& one : amended_)
        if (one.verdict.admitted)
            circumstances.earlier.push_back(&one.amendment);
    try {
        Totals extra = extra_hold(amendment, circumstances);
        for (const auto& [budget, amount] : extra)
            if (const Pool& pool = *listing_->prices.index->site().find_pool(budget.pool);
                pool.when_spent == WhenSpent::refuse &&
                amount > std::max<Amount>(balance(budget).available(), 0))
                throw Error("{}: ask for less, or for a grant",
                            describe_shortage(pool, budget.project, amount, "this change",
                                              balance(budget)));
        return {amendment, {.admitted = true}, std::move(extra), now};
    } catch (const Error& refusal) {
        return {amendment, {.message = refusal.what()}, {}, now};
    }
}

Verdict Treasury::amend(const Amendment& amendment, Moment now) {
    if (amended_.empty() || amended_.back().amendment != amendment) {
        amended_.push_back(judge(amendment, now));
        add_all(held_unlisted_, amended_.back().extra);
    }
    amended_.back().when = now;
    return amended_.back().verdict;
}

void Treasury::withdraw(const std::string& token) {
    const std::scoped_lock lock(mutex_);
    if (admitted_.erase(token) > 0)
        count_holds();
}

Review Treasury::review() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Listing> listing = listing_;
    Totals left;
    for (const auto& [budget, funds] : funds_)
        left[budget] = funds.remaining();
    for (const auto& [budget, amount] : held_by_started_)
        left[budget] -= amount;

    std::map<ledger::Budget, double> running;
    const auto since_listing = static_cast<double>(ledger::now() - listing->time);
    for (const Hold& hold : listing->started)
        if (const ledger::Run& run = hold.job.run; hold.job.stage == LiveJob::Stage::running) {
            const std::chrono::duration<double> limit = run.limit;
            const double part =
                (static_cast<double>(run.elapsed.count()) + since_listing) / limit.count();
            for (const auto& [pool, amount] : *hold.cost)
                running[{run.project, pool}] += in_units(amount) * std::clamp(part, 0.0, 1.0);
        }
    shares_.update(listing->prices.index->site(), funds_, running);
    const FairShares shares = shares_;
    lock.unlock();
    return budget::review(*listing, std::move(left), shares);
}

bool Treasury::is_ready() const {
    const std::scoped_lock lock(mutex_);
    return listing_ && settled_;
}

ledger::Time Treasury::settled_until() const {
    const std::scoped_lock lock(mutex_);
    return settled_ ? settled_->until : 0;
}

std::set<std::string> Treasury::projects() const {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> names;
    const auto add = [&](const auto& by_budget) {
        for (const auto& entry : by_budget)
            names.insert(entry.first.project);
    };
    add(funds_);
    add(held_by_started_);
    add(held_unlisted_);
    if (listing_)
        add(listing_->held_by_waiting);
    return names;
}

std::pair<ledger::Funds, Balance> Treasury::position(const ledger::Budget& budget) const {
    const std::scoped_lock lock(mutex_);
    if (!listing_)
        throw Error("what jobs hold is unknown until slurmctld answers: try again in a minute");
    const auto funds = funds_.find(budget);
    return {funds == funds_.end() ? ledger::Funds{} : funds->second, balance(budget)};
}

std::optional<Quote> Treasury::estimate(const std::string& name, std::uint32_t owner) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        estimates_, [&](const Estimate& one) { return one.name == name && one.owner == owner; });
    return found == estimates_.end() ? std::nullopt : std::optional(found->quote);
}

} // namespace mortise::budget
