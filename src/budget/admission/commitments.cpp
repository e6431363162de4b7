#include "budget/admission/commitments.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace mortise::budget {
namespace {

using Stage = LiveJob::Stage;

Cost cost_of(const Prices& prices, const ledger::Run& run, std::chrono::seconds time) {
    return price(prices.index->site(), usage_of(*prices.index, run.allocation), run.queue, run.qos,
                 time);
}

Commitment started_commitment(const Prices& prices, LiveJob job) {
    const ledger::Run& run = job.run;
    const std::chrono::seconds most = run.limit + prices.overtime.of(run.queue);
    Cost cost = job.stage == Stage::running ? prices.of_running(run)
                                            : cost_of(prices, run, std::min(run.elapsed, most));
    return {std::move(job), std::move(cost)};
}

/// Prices a request once for all the jobs that share it, and not at all if the last list did.
class WaitingCosts {
public:
    WaitingCosts(const Prices& prices, const Commitments* before) : prices_(&prices) {
        if (before != nullptr && before->prices == prices)
            for (const Commitment& commitment : before->waiting)
                before_[commitment.job.run.key.job] = &commitment;
    }

    const Interned<Cost>& of(const LiveJob& job) {
        if (const auto known = by_job_.find(&*job.priced); known != by_job_.end())
            return known->second;
        const auto old = before_.find(job.run.key.job);
        const bool is_unchanged = old != before_.end() && *old->second->job.priced == *job.priced;
        return by_job_
            .emplace(&*job.priced,
                     is_unchanged ? old->second->cost : prices_->of_waiting(*job.priced))
            .first->second;
    }

private:
    const Prices* prices_;
    std::unordered_map<std::uint32_t, const Commitment*> before_;
    std::unordered_map<const PricedJob*, Interned<Cost>> by_job_;
};

/// A run that was requeued or resized, or has left the list, is still to be charged. It is taken
/// to have ended when it was last seen.
void carry_over(EarlierList before, std::set<ledger::RunKey> known, ledger::Time settled_until,
                Commitments& listed) {
    for (const Commitment& commitment : listed.started)
        known.insert(commitment.job.run.key);
    const ledger::Time last_seen = std::max(before.confirmed, before.listed->time);
    for (const Commitment& commitment : before.listed->started) {
        if (known.contains(commitment.job.run.key))
            continue;
        LiveJob job = commitment.job;
        if (std::exchange(job.stage, Stage::ended) == Stage::running) {
            job.has_vanished = true;
            job.run.ended = last_seen;
            if (job.suspended_at == 0)
                job.run.elapsed += std::chrono::seconds(last_seen - before.listed->time);
        }
        if (job.run.ended >= settled_until)
            listed.started.push_back(started_commitment(listed.prices, std::move(job)));
    }
}

/// Slurm looks at the dependencies of a held job only once a minute, so this looks at the jobs.
bool awaits_other(const LiveJob& job, const std::unordered_set<std::uint64_t>& alive) {
    return std::ranges::any_of(split(job.dependency, ",?"), [&](std::string_view item) {
        const auto words = split(item, ":_+(");
        return words.size() < 2 || item.ends_with("(failed)") ||
               alive.contains(parse_count(words[1]).value_or(0)) || !parse_count(words[1]);
    });
}

/// An array with a throttle needs funds only for the members that run, and for as many more.
void defer(Commitments& listed) {
    std::unordered_set<std::uint64_t> alive;
    std::unordered_map<std::uint32_t, std::uint64_t> ahead_in_array;
    for (const auto* commitments : {&listed.started, &listed.waiting})
        for (const Commitment& commitment : *commitments)
            if (const LiveJob& job = commitment.job; job.stage != Stage::ended) {
                alive.insert({job.run.key.job, job.run.parent});
                if (job.stage == Stage::running && job.throttle > 0)
                    ++ahead_in_array[job.run.parent];
            }
    for (Commitment& commitment : listed.waiting) {
        const LiveJob& job = commitment.job;
        commitment.is_deferred =
            (job.lacks_funds() ? job.funding.own_hold : job.held_by) != HeldBy::nobody ||
            job.begins > listed.time || awaits_other(job, alive) ||
            (job.throttle > 0 && ahead_in_array[job.run.parent]++ >= 2UL * job.throttle);
    }
}

} // namespace

Cost Prices::of_waiting(const PricedJob& priced) const {
    return MaxCost(*index, priced).cost(overtime);
}

Cost Prices::of_running(const ledger::Run& run) const {
    return cost_of(*this, run, overtime.added_to(run.limit, run.queue));
}

Commitments make_commitments(Prices prices, std::vector<LiveJob> jobs, ledger::Time time,
                             ledger::Time settled_until, EarlierList before) {
    Commitments listed{std::move(prices), time};
    listed.waiting.reserve(jobs.size());
    std::ranges::sort(jobs, {}, [](const LiveJob& job) {
        return std::tuple(job.run.parent, job.index.value_or(UINT32_MAX), job.run.key.job);
    });
    WaitingCosts costs(listed.prices, before.listed);
    std::set<ledger::RunKey> stopped;
    for (LiveJob& job : jobs) {
        listed.ids.insert(job.funding.commitment);
        if (job.funding.stopped_run != 0)
            stopped.insert({job.run.key.job, job.funding.stopped_run});
        if (job.stage == Stage::waiting && !job.is_cron) {
            const Interned<Cost>& cost = costs.of(job);
            add_to(job.lacks_funds() ? listed.wanted_by_unfunded : listed.held_by_waiting,
                   job.priced->project, job.priced->user, *cost, job.priced->members);
            listed.waiting.push_back({std::move(job), cost});
        } else if (job.stage != Stage::waiting && !stopped.contains(job.run.key) &&
                   (job.stage == Stage::running ||
                    (job.run.started > 0 && job.run.ended >= settled_until))) {
            listed.started.push_back(started_commitment(listed.prices, std::move(job)));
        }
    }
    if (before.listed != nullptr)
        carry_over(before, std::move(stopped), settled_until, listed);
    std::ranges::sort(listed.started, {}, [](const Commitment& one) { return one.job.run.key; });
    defer(listed);
    return listed;
}

} // namespace mortise::budget
