#include "budget/listing.hpp"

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

Hold started_hold(const Prices& prices, LiveJob job) {
    const ledger::Run& run = job.run;
    const std::chrono::seconds most = run.limit + prices.overtime.of(run.queue);
    Cost cost = job.stage == Stage::running ? prices.of_running(run, run.limit)
                                            : cost_of(prices, run, std::min(run.elapsed, most));
    return {std::move(job), std::move(cost)};
}

/// Prices an order once for all the jobs that share it, and not at all if the last listing did.
class WaitingCosts {
public:
    WaitingCosts(const Prices& prices, const Listing* before) : prices_(&prices) {
        if (before != nullptr && before->prices == prices)
            for (const Hold& hold : before->waiting)
                before_[hold.job.run.key.job] = &hold;
    }

    const Shared<Cost>& of(const LiveJob& job) {
        if (const auto known = by_order_.find(&*job.order); known != by_order_.end())
            return known->second;
        const auto old = before_.find(job.run.key.job);
        const bool is_unchanged = old != before_.end() && *old->second->job.order == *job.order;
        return by_order_
            .emplace(&*job.order,
                     is_unchanged ? old->second->cost : prices_->of_waiting(*job.order))
            .first->second;
    }

private:
    const Prices* prices_;
    std::unordered_map<std::uint32_t, const Hold*> before_;
    std::unordered_map<const Order*, Shared<Cost>> by_order_;
};

/// A run that was requeued or resized, or has left the list, is still to be charged.
void carry_over(const Listing& before, ledger::Time settled_until, Listing& listing) {
    std::set<ledger::RunKey> listed;
    for (const Hold& hold : listing.started)
        listed.insert(hold.job.run.key);
    for (const Hold& hold : before.started) {
        if (listed.contains(hold.job.run.key))
            continue;
        LiveJob job = hold.job;
        if (std::exchange(job.stage, Stage::ended) == Stage::running) {
            job.run.ended = listing.time;
            job.run.elapsed += std::chrono::seconds(listing.time - before.time);
        }
        if (job.run.ended >= settled_until)
            listing.started.push_back(started_hold(listing.prices, std::move(job)));
    }
}

} // namespace

void add_to(Totals& totals, const std::string& project, const Cost& cost) {
    for (const auto& [pool, amount] : cost) {
        Amount& total = totals[{project, pool}];
        total = capped_sum(total, amount);
    }
}

Cost Prices::of_waiting(const Order& order) const {
    return Ceiling(*index, order).cost(overtime);
}

Cost Prices::of_running(const ledger::Run& run, std::chrono::minutes limit) const {
    return cost_of(*this, run, overtime.added_to(limit, run.queue));
}

Listing make_listing(Prices prices, std::vector<LiveJob> jobs, ledger::Time time,
                     ledger::Time settled_until, const Listing* before) {
    Listing listing{std::move(prices), time};
    listing.waiting.reserve(jobs.size());
    std::ranges::sort(jobs, {}, [](const LiveJob& job) {
        return std::tuple(job.restarts > 0, job.run.parent, job.run.key.job);
    });
    WaitingCosts costs(listing.prices, before);
    for (LiveJob& job : jobs) {
        listing.tokens.insert(value_of(hold_mark, job.comment));
        if (job.stage == Stage::waiting) {
            const Shared<Cost>& cost = costs.of(job);
            add_to(listing.held_by_waiting, job.order->project, *cost);
            listing.waiting.push_back({std::move(job), cost});
        } else if (job.stage == Stage::running ||
                   (job.run.started > 0 && job.run.ended >= settled_until)) {
            listing.started.push_back(started_hold(listing.prices, std::move(job)));
        }
    }
    if (before != nullptr)
        carry_over(*before, settled_until, listing);
    return listing;
}

} // namespace mortise::budget
