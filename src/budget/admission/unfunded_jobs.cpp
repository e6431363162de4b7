#include "budget/admission/unfunded_jobs.hpp"

namespace mortise::budget {
namespace {

std::optional<Stop> stop_for(const LiveJob& job, bool is_unfunded, bool dry_run) {
    // Slurm would write the hold into the record of the last run, which sacct then leaves out.
    if (job.is_leaving)
        return std::nullopt;
    const std::uint32_t id = job.run.key.job;
    const Funding& funding = job.funding;
    const bool was_stopped = funding.unfunded_at == job.restarts;
    const bool is_stopped = job.held_by == HeldBy::administrator;
    // A job that is marked and not held was released by an administrator, who has the last word.
    if (was_stopped && (!is_stopped || (is_unfunded && !dry_run)))
        return std::nullopt;
    if (was_stopped)
        return Stop{
            id, funding.had_user_hold ? HeldBy::user : HeldBy::nobody, {funding.commitment}};
    const bool predates_budgets = funding.commitment.empty() && job.restarts == 0;
    if (!is_unfunded || is_stopped || predates_budgets)
        return std::nullopt;
    return Stop{
        id, HeldBy::administrator, {funding.commitment, job.restarts, job.held_by == HeldBy::user}};
}

} // namespace

Review review(const Commitments& listed, Totals left, const FairShares& shares) {
    const Site& site = listed.prices.index->site();
    Review result;
    for (const Commitment& commitment : listed.waiting) {
        const std::string& project = commitment.job.priced->project;
        Standing standing{.fair_share = shares.points(site, project, *commitment.cost)};
        bool is_unfunded = false;
        for (const auto& [pool, amount] : *commitment.cost) {
            Amount& rest = left[{project, pool}];
            rest = std::max(rest - amount, -largest_total);
            (site.find_pool(pool)->when_spent == WhenSpent::refuse ? is_unfunded
                                                                   : standing.is_spent) |= rest < 0;
        }
        result.standings[commitment.job.run.key.job] = standing;
        if (const auto stop = stop_for(commitment.job, is_unfunded, site.dry_run))
            result.stops.push_back(*stop);
    }
    return result;
}

} // namespace mortise::budget
