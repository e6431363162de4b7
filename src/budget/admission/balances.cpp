#include "budget/admission/balances.hpp"

#include <algorithm>

namespace mortise::budget {
namespace {

using Stage = LiveJob::Stage;

constexpr std::size_t most_estimates = 1000;

void add_all(Totals& totals, const Totals& more) {
    for (const auto& [payer, amount] : more)
        totals[payer] = capped_sum(totals[payer], amount);
}

/// What running jobs have used so far.
Totals use_of_running(const Commitments& listed) {
    Totals running;
    const auto since_listed = static_cast<double>(ledger::now() - listed.time);
    for (const Commitment& commitment : listed.started)
        if (const ledger::Run& run = commitment.job.run; commitment.job.stage == Stage::running) {
            const std::chrono::duration<double> limit = run.limit;
            const double part =
                (static_cast<double>(run.elapsed.count()) + since_listed) / limit.count();
            for (const auto& [pool, amount] : *commitment.cost)
                add_all(running, {{commitment.payer(pool),
                                   from_units(in_units(amount) * std::clamp(part, 0.0, 1.0))}});
        }
    return running;
}

} // namespace

void Balances::set_funds(std::shared_ptr<const ledger::AllFunds> funds,
                         std::optional<Settled> settled) {
    const std::scoped_lock lock(mutex_);
    funds_.swap(funds); // the old ones are freed after the lock
    if (settled)
        settled_.swap(settled);
    recount();
}

void Balances::set_commitments(std::shared_ptr<const Commitments> listed, Moment asked) {
    const std::scoped_lock lock(mutex_);
    if (listed)
        listed_.swap(listed);
    std::erase_if(admitted_, [&](const auto& entry) {
        return listed_->ids.contains(entry.first) || entry.second.when + grace < asked;
    });
    // Slurm has made a change under the lock in which it asked about it.
    std::erase_if(launched_, [&](const auto& entry) { return entry.second.when < asked; });
    recount();
}

void Balances::set_qos_priorities(QosPriorities priorities) {
    const std::scoped_lock lock(mutex_);
    qos_priorities_ = std::move(priorities);
}

bool Balances::is_settled(const LiveJob& job) const {
    if (!settled_)
        return false;
    const auto recent = settled_->recent.find(job.run.key);
    if (job.stage == Stage::ended)
        return recent != settled_->recent.end() || job.run.ended < settled_->until;
    // After a crash, slurmctld may not know that it has ended, or start it again under the same
    // key.
    return recent != settled_->recent.end() && recent->second >= listed_->time;
}

Totals Balances::held_by_listed(const ledger::RunKey& key) const {
    Totals held;
    const auto listed = std::ranges::lower_bound(
        listed_->started, key, {}, [](const Commitment& one) { return one.job.run.key; });
    if (listed != listed_->started.end() && listed->job.run.key == key && !is_settled(listed->job))
        add_to(held, listed->job.priced->project, listed->job.priced->user, *listed->cost);
    return held;
}

void Balances::recount() {
    held_.clear();
    if (listed_)
        for (const Commitment& commitment : listed_->started)
            if (const PricedJob& priced = *commitment.job.priced; !is_settled(commitment.job))
                add_to(held_, priced.project, priced.user, *commitment.cost);
    beside_started_ = Headroom(funds_);
    beside_started_.take(held_);
    beside_launched_ = beside_started_;
    // One that was launched while the list was being fetched may be in it too.
    for (const auto& [key, one] : launched_) {
        Totals listed = held_by_listed(key);
        for (const auto& [payer, amount] : one.cost)
            beside_launched_.take(payer, std::max<Amount>(amount - listed[payer], 0));
    }

    Totals claims = claims_;
    for (const auto& [id, one] : admitted_)
        add_all(one.waits ? claims : held_, one.cost);
    if (listed_)
        add_all(held_, listed_->held_by_waiting);
    committed_ = Headroom(funds_);
    committed_.take(held_);
    behind_line_ = committed_;
    behind_line_.take(claims);
}

/// slurmctld hears of a new account at once, and its first job may come before the daemon has.
void Balances::learn_accounts(const std::string& project, const std::vector<std::string>& above) {
    if (above.empty() || funds_->tree->above(project) == above)
        return;
    auto tree = std::make_shared<ledger::Tree>(*funds_->tree);
    for (std::size_t level = 0; level < above.size(); ++level)
        tree->add(level == 0 ? project : above[level - 1], funds_->today, above[level]);
    funds_ =
        std::make_shared<const ledger::AllFunds>(funds_->today, std::move(tree), funds_->by_budget);
    has_met_new_account_ = true;
    recount();
}

Verdict Balances::decide(const Question& question, Moment now) {
    const std::scoped_lock lock(mutex_);
    if (const auto* submission = std::get_if<Submission>(&question))
        return admit(*submission, now);
    return launch(std::get<Launch>(question), now);
}

Verdict Balances::admit(const Submission& submission, Moment now) {
    const PricedJob& priced = submission.priced;
    const Site& site = listed_->prices.index->site();
    learn_accounts(priced.project, submission.above);
    Cost& earlier = components_[submission.owner];
    if (submission.component == 0)
        earlier.clear();
    const Quote quote = quote_for(listed_->prices, submission, {committed_, behind_line_}, earlier);
    if (!submission.estimate.empty()) {
        if (estimates_.size() == most_estimates)
            estimates_.pop_back();
        estimates_.push_front({submission.estimate, submission.owner, quote});
        return {.message = fmt::format("the job was only priced, as {} is set", estimate_variable)};
    }
    Verdict verdict = quote.verdict;
    if (!verdict.admitted || !submission.is_new || site.dry_run)
        return verdict;
    for (const auto& [pool, amount] : quote.each)
        earlier[pool] = capped_sum(earlier[pool], amount);
    verdict.commitment = fmt::format("{:016x}", random_());
    verdict.standing.fair_share = shares_->points(site, priced, quote.each);
    Recent& job = admitted_[verdict.commitment] = {.when = now, .waits = verdict.waits};
    add_to(job.cost, priced.project, priced.user, quote.each, priced.members);
    behind_line_.take(job.cost);
    if (!job.waits) {
        committed_.take(job.cost);
        add_all(held_, job.cost);
    }
    return verdict;
}

Verdict Balances::launch(const Launch& launch, Moment now) {
    learn_accounts(launch.project, launch.above);
    const Prices& prices = listed_->prices;
    const ledger::RunKey key{launch.job, launch.submitted};
    const Cost cost = prices.of_running({.queue = launch.queue,
                                         .qos = launch.qos,
                                         .allocation = launch.allocation,
                                         .limit = std::chrono::minutes(launch.minutes)});
    Totals counted = held_by_listed(key);
    if (launched_.contains(key))
        for (const auto& [payer, amount] : launched_.at(key).cost)
            counted[payer] = std::max(counted[payer], amount);

    Totals extra;
    for (const auto& [pool, amount] : cost) {
        const Payer payer{{launch.project, pool}, launch.user};
        const Amount more = amount - counted[payer];
        if (prices.refuses(pool) && more > beside_launched_.of(payer))
            return {.message = describe_shortage(
                        *prices.index->site().find_pool(pool), payer, std::max<Amount>(more, 0),
                        fmt::format("job {}", launch.job), beside_launched_)};
        extra[payer] = std::max<Amount>(more, 0);
    }
    beside_launched_.take(extra);
    add_all(counted, extra);
    launched_[key] = {.cost = std::move(counted), .when = now};
    return {.admitted = true};
}

Review Balances::review() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Commitments> listed = listed_;
    const std::shared_ptr<const ledger::AllFunds> funds = funds_;
    std::shared_ptr<const FairShares> before = shares_;
    const QosPriorities qoses = qos_priorities_;
    Headroom room = beside_started_;
    lock.unlock();

    auto shares = std::make_shared<FairShares>(*before);
    shares->update(funds, use_of_running(*listed));
    Review review = line_up(*listed, std::move(room), *shares, qoses);

    lock.lock();
    shares_ = shares;
    if (claims_ != review.claims) {
        claims_ = review.claims;
        recount();
    }
    room = committed_;
    lock.unlock();
    std::erase_if(review.changes, [&](const HoldChange& change) {
        const bool must_wait = !listed->prices.index->site().dry_run &&
                               std::ranges::any_of(change.cost, [&](const auto& part) {
                                   return listed->prices.refuses(part.first.budget.pool) &&
                                          part.second > room.of(part.first);
                               });
        if (!must_wait)
            room.take(change.cost);
        return must_wait;
    });
    return review;
}

bool Balances::is_ready() const {
    const std::scoped_lock lock(mutex_);
    return listed_ && settled_;
}

bool Balances::has_met_new_account() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(has_met_new_account_, false);
}

ledger::Time Balances::settled_until() const {
    const std::scoped_lock lock(mutex_);
    return settled_ ? settled_->until : 0;
}

std::shared_ptr<const ledger::AllFunds> Balances::funds() const {
    const std::scoped_lock lock(mutex_);
    return funds_;
}

std::set<std::string> Balances::projects() const {
    std::set<std::string> names;
    const auto all = funds();
    for (const auto& [budget, own] : all->by_budget)
        names.insert(budget.project);
    const std::scoped_lock lock(mutex_);
    for (const auto& [payer, amount] : held_)
        names.insert(payer.budget.project);
    if (listed_)
        for (const auto& [payer, amount] : listed_->wanted_by_unfunded)
            names.insert(payer.budget.project);
    return names;
}

void Balances::must_have_list() const {
    if (!listed_)
        throw Error("what jobs hold is unknown until slurmctld answers: try again in a minute");
}

Position Balances::position() const {
    const std::scoped_lock lock(mutex_);
    must_have_list();
    return {committed_, held_, listed_->wanted_by_unfunded};
}

void Balances::visit_commitments(const std::function<void(const Commitment&)>& visit) const {
    std::unique_lock lock(mutex_);
    must_have_list();
    const std::shared_ptr<const Commitments> listed = listed_;
    std::vector<const Commitment*> unsettled;
    for (const Commitment& commitment : listed->started)
        if (!is_settled(commitment.job))
            unsettled.push_back(&commitment);
    lock.unlock();
    for (const Commitment* commitment : unsettled)
        visit(*commitment);
    std::ranges::for_each(listed->waiting, visit);
}

std::vector<ledger::Run> Balances::unreported_runs(ledger::Time time,
                                                   ledger::Time controller_since) const {
    std::vector<ledger::Run> runs;
    const std::scoped_lock lock(mutex_);
    if (listed_)
        for (const Commitment& commitment : listed_->started)
            if (const LiveJob& job = commitment.job;
                job.stage == Stage::ended && job.run.ended < time && !is_settled(job) &&
                (!job.has_vanished || job.run.ended >= controller_since))
                runs.push_back(job.run);
    return runs;
}

std::optional<Quote> Balances::estimate(const std::string& name, std::uint32_t owner) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        estimates_, [&](const Estimate& one) { return one.name == name && one.owner == owner; });
    return found == estimates_.end() ? std::nullopt : std::optional(found->quote);
}

} // namespace mortise::budget
