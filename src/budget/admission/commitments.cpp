#include "budget/admission/commitments.hpp"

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
    Cost cost = job.stage == Stage::running ? prices.of_running(run, run.limit)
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

/// A run that was requeued or resized, or has left the list, is still to be charged.
void carry_over(const Commitments& before, ledger::Time settled_until, Commitments& listed) {
    std::set<ledger::RunKey> keys;
    for (const Commitment& commitment : listed.started)
        keys.insert(commitment.job.run.key);
    for (const Commitment& commitment : before.started) {
        if (keys.contains(commitment.job.run.key))
            continue;
        LiveJob job = commitment.job;
        if (std::exchange(job.stage, Stage::ended) == Stage::running) {
            job.run.ended = listed.time;
            job.run.elapsed += std::chrono::seconds(listed.time - before.time);
        }
        if (job.run.ended >= settled_until)
            listed.started.push_back(started_commitment(listed.prices, std::move(job)));
    }
}

} // namespace

void add_to(Totals& totals, const std::string& project, const Cost& cost) {
    for (const auto& [pool, amount] : cost) {
        Amount& total = totals[{project, pool}];
        total = capped_sum(total, amount);
    }
}

Cost Prices::of_waiting(const PricedJob& priced) const {
    return MaxCost(*index, priced).cost(overtime);
}

Cost Prices::of_running(const ledger::Run& run, std::chrono::minutes limit) const {
    return cost_of(*this, run, overtime.added_to(limit, run.queue));
}

Commitments make_commitments(Prices prices, std::vector<LiveJob> jobs, ledger::Time time,
                             ledger::Time settled_until, const Commitments* before) {
    Commitments listed{std::move(prices), time};
    listed.waiting.reserve(jobs.size());
    std::ranges::sort(jobs, {}, [](const LiveJob& job) {
        return std::tuple(job.restarts > 0, job.run.parent, job.run.key.job);
    });
    WaitingCosts costs(listed.prices, before);
    for (LiveJob& job : jobs) {
        listed.ids.insert(job.funding.commitment);
        if (job.stage == Stage::waiting) {
            const Interned<Cost>& cost = costs.of(job);
            add_to(listed.held_by_waiting, job.priced->project, *cost);
            listed.waiting.push_back({std::move(job), cost});
        } else if (job.stage == Stage::running ||
                   (job.run.started > 0 && job.run.ended >= settled_until)) {
            listed.started.push_back(started_commitment(listed.prices, std::move(job)));
        }
    }
    if (before != nullptr)
        carry_over(*before, settled_until, listed);
    return listed;
}

} // namespace mortise::budget
