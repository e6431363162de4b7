#include "budget/listing.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace mortise::budget {
namespace {

using Stage = LiveJob::Stage;

Hold started_hold(const Prices& prices, LiveJob job) {
    Hold hold{std::move(job)};
    const ledger::Run& run = hold.job.run;
    hold.usage = usage_of(*prices.index, run.allocation);
    const std::chrono::seconds most = run.limit + prices.overtime.of(run.queue);
    hold.cost = hold.job.stage == Stage::running
                    ? prices.of_running(hold, run.limit)
                    : price(prices.index->site(), hold.usage, run.queue, run.qos,
                            std::min(run.elapsed, most));
    return hold;
}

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

Cost Prices::of_running(const Hold& hold, std::chrono::minutes limit) const {
    const ledger::Run& run = hold.job.run;
    return price(index->site(), hold.usage, run.queue, run.qos,
                 overtime.added_to(limit, run.queue));
}

Listing make_listing(Prices prices, std::vector<LiveJob> jobs, ledger::Time time,
                     ledger::Time settled_until, const Listing* before) {
    std::unordered_map<std::uint32_t, const Hold*> priced;
    if (before != nullptr && before->prices == prices)
        for (const Hold& hold : before->waiting)
            priced[hold.job.run.key.job] = &hold;

    Listing listing{std::move(prices), time};
    listing.waiting.reserve(jobs.size());
    std::ranges::sort(jobs, {}, [](const LiveJob& job) {
        return std::tuple(job.restarts > 0, job.run.parent, job.run.key.job);
    });
    for (LiveJob& job : jobs) {
        listing.tokens.insert(value_of(hold_mark, job.comment));
        if (job.stage == Stage::waiting) {
            const auto known = priced.find(job.run.key.job);
            Cost cost = known != priced.end() && *known->second->job.order == *job.order
                            ? known->second->cost
                            : listing.prices.of_waiting(*job.order);
            add_to(listing.held_by_waiting, job.order->project, cost);
            listing.waiting.push_back({.job = std::move(job), .cost = std::move(cost)});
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
