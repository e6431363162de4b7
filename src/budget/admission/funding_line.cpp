#include "budget/admission/funding_line.hpp"

#include "request/array_indices.hpp"

#include <algorithm>

namespace mortise::budget {
namespace {

/// slurmctld makes a record for each member of an array that differs from the rest.
constexpr std::uint64_t most_members_split = 1000;

struct Place {
    const Commitment* commitment = nullptr;
    std::uint32_t qos = 0;
    std::uint32_t fair_share = 0;
    std::uint32_t share_in_line = 0; ///< no less than that of its user's later jobs in its pools

    [[nodiscard]] auto rank() const {
        // A deferred job may wait for an older one, which it must not keep from its funds.
        return commitment->is_deferred
                   ? std::tuple<bool, std::int64_t, std::int64_t, std::int64_t>(true, 0, 0, 0)
                   : std::tuple(false, -std::int64_t{qos}, commitment->job.nice,
                                -std::int64_t{share_in_line});
    }
};

/// A job of several pools has the least of their shares, for which it would lose its funds to each
/// later job of its own user.
std::vector<Place> places_of(const Commitments& listed, const FairShares& shares,
                             const QosPriorities& qoses) {
    struct Kind {
        Place place;
        std::vector<std::uint32_t*> later_shares;
    };
    std::unordered_map<const PricedJob*, Kind> kinds;
    std::map<std::array<std::string_view, 3>, std::uint32_t> later_shares;
    std::vector<Place> places(listed.waiting.size());
    for (std::size_t at = places.size(); at-- > 0;) {
        const Commitment& commitment = listed.waiting[at];
        const PricedJob& priced = *commitment.job.priced;
        const auto [known, is_new] = kinds.try_emplace(&priced);
        Kind& kind = known->second;
        if (is_new) {
            kind.place.qos = qoses.contains(priced.qos) ? qoses.at(priced.qos) : 0;
            kind.place.share_in_line = kind.place.fair_share =
                shares.points(listed.prices.index->site(), priced, *commitment.cost);
            for (const auto& [pool, amount] : *commitment.cost)
                kind.later_shares.push_back(&later_shares[{priced.project, priced.user, pool}]);
        }
        Place& place = places[at] = kind.place;
        place.commitment = &commitment;
        for (const std::uint32_t* later : kind.later_shares)
            place.share_in_line = std::max(place.share_in_line, *later);
        for (std::uint32_t* later : kind.later_shares)
            *later = place.share_in_line;
    }
    return places;
}

std::string members_of(const LiveJob& job, std::uint64_t first, std::uint64_t count) {
    return fmt::format("{}_{}", job.run.parent, ArrayIndices(job.members).ranges(first, count));
}

class Line {
public:
    Line(const Prices& prices, Headroom room, Headroom whole)
        : prices_(prices), room_(std::move(room)), whole_(std::move(whole)) {}

    void serve(const Place& place) {
        const Commitment& commitment = *place.commitment;
        const LiveJob& job = commitment.job;
        std::uint64_t paid = members_paid(commitment);
        if (prices_.index->site().dry_run &&
            std::exchange(paid, job.priced->members) < job.priced->members)
            result.would_hold.insert(job.run.key.job);
        Standing standing{.fair_share = place.fair_share};
        for (const auto& [pool, each] : *commitment.cost) {
            const Payer payer = commitment.payer(pool);
            const Amount amount = capped_product(each, paid);
            standing.is_spent |= !prices_.refuses(pool) && std::max(amount, each) > room_.of(payer);
            room_.take(payer, amount);
        }
        result.standings[job.run.key.job] = standing;
        if (job.lacks_funds())
            add_to(result.claims, job.priced->project, job.priced->user, *commitment.cost, paid);
        if (paid < job.priced->members && !commitment.is_deferred)
            keep_place(commitment, job.priced->members - paid);
        // Slurm would write the hold into the record of the last run, which sacct then leaves out.
        if (!job.is_leaving)
            change_hold(commitment, paid);
    }

    Review result;

private:
    [[nodiscard]] std::uint64_t members_paid(const Commitment& commitment) const {
        const LiveJob& job = commitment.job;
        std::uint64_t paid = job.priced->members;
        if (job.funding.is_exempt(job.restarts))
            return paid;
        for (const auto& [pool, each] : *commitment.cost)
            if (prices_.refuses(pool))
                paid = std::min(paid,
                                static_cast<std::uint64_t>(
                                    std::max<Amount>(room_.of(commitment.payer(pool)), 0) / each));
        return commitment.is_deferred && paid < job.priced->members ? 0 : paid;
    }

    /// Smaller jobs must not take funds as they come free, unless this one would wait all the same.
    void keep_place(const Commitment& commitment, std::uint64_t members) {
        for (const auto& [pool, each] : *commitment.cost)
            if (const Payer payer = commitment.payer(pool);
                prices_.refuses(pool) &&
                (each > whole_.of(payer) || each > room_.of_cap(payer).value_or(each)))
                return;
        for (const auto& [pool, each] : *commitment.cost)
            if (const Payer payer = commitment.payer(pool);
                prices_.refuses(pool) && each > room_.of(payer)) {
                room_.take(payer, capped_product(each, members));
                add_to(result.claims, payer.budget.project, payer.user, {{pool, each}}, members);
            }
    }

    void change_hold(const Commitment& commitment, std::uint64_t paid) {
        const LiveJob& job = commitment.job;
        const std::uint64_t unpaid = job.priced->members - paid;
        HoldChange change{job.run.key.job, job.lacks_funds() && paid > 0};
        if (change.has_funds) {
            if (unpaid > 0)
                change.members = members_of(job, 0, paid = std::min(paid, most_members_split));
            add_to(change.cost, job.priced->project, job.priced->user, *commitment.cost, paid);
        } else if (unpaid == 0 || (job.lacks_funds() && job.held_by == HeldBy::administrator)) {
            return;
        } else if (paid > 0 && unpaid <= most_members_split) {
            change.members = members_of(job, paid, unpaid);
        }
        result.changes.push_back(std::move(change));
    }

    const Prices& prices_;
    Headroom room_;
    Headroom whole_; ///< as with no other job
};

} // namespace

Review line_up(const Commitments& listed, Headroom room, const FairShares& shares,
               const QosPriorities& qoses) {
    std::vector<Place> places = places_of(listed, shares, qoses);
    std::ranges::stable_sort(places, {}, &Place::rank);

    Headroom whole = room.untouched();
    Line line(listed.prices, std::move(room), std::move(whole));
    for (const Place& place : places)
        line.serve(place);
    std::ranges::stable_partition(line.result.changes,
                                  [](const HoldChange& one) { return !one.has_funds; });
    return std::move(line.result);
}

} // namespace mortise::budget
