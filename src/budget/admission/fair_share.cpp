#include "budget/admission/fair_share.hpp"

#include <cmath>

namespace mortise::budget {
namespace {

struct Stake {
    double granted = 0;
    double used = 0;
};

/// Every change is a request to slurmctld for each waiting job that it concerns.
template <typename Key>
double steadied(const std::map<Key, double>& before, const Key& key, double value,
                double least_change) {
    const auto known = before.find(key);
    return known != before.end() && std::abs(value - known->second) < least_change ? known->second
                                                                                   : value;
}

} // namespace

ledger::Budget FairShares::holder_of(const ledger::Budget& budget) const {
    if (funds_->of(budget).granted == 0)
        for (ledger::Budget& sharer : funds_->sharers_above(budget))
            if (funds_->of(sharer).shares)
                return std::move(sharer);
    return budget;
}

void FairShares::update(std::shared_ptr<const ledger::AllFunds> funds, const Totals& running) {
    funds_ = std::move(funds);
    std::map<ledger::Budget, Stake> stakes;
    std::map<std::string, Stake> pools;
    std::map<Payer, double> users;
    const auto add_use = [&](const ledger::Budget& holder, const std::string& user, double units) {
        if (units <= 0)
            return;
        stakes[holder].used += units;
        pools[holder.pool].used += units;
        users[{holder, user}] += units;
    };
    for (const auto& [budget, own] : funds_->by_budget) {
        const ledger::Budget holder = holder_of(budget);
        stakes[holder].granted += in_units(own->granted);
        pools[budget.pool].granted += in_units(own->granted);
        for (const auto& [user, member] : own->members)
            add_use(holder, user, member.recent_use);
    }
    for (const auto& [payer, amount] : running)
        add_use(holder_of(payer.budget), payer.user, in_units(amount));

    std::map<ledger::Budget, double> factors;
    for (const auto& [budget, stake] : stakes) {
        const Stake& all = pools[budget.pool];
        const double share = all.granted > 0 ? stake.granted / all.granted : 1;
        if (stake.used > 0)
            factors[budget] = steadied(
                factors_, budget, share > 0 ? std::exp2(-stake.used / all.used / share) : 0, 0.01);
    }
    for (auto& [payer, used] : users)
        used = steadied(parts_, payer, used / stakes[payer.budget].used, 0.05);
    factors_ = std::move(factors);
    parts_ = std::move(users);
}

std::uint32_t FairShares::points(const Site& site, const PricedJob& priced,
                                 const Cost& cost) const {
    std::optional<double> least;
    for (const auto& [pool, amount] : cost) {
        const ledger::Budget holder = holder_of({priced.project, pool});
        double own = site.find_pool(pool)->fairshare_weight;
        if (const auto factor = factors_.find(holder); factor != factors_.end()) {
            const auto part = parts_.find({holder, priced.user});
            own *= std::pow(factor->second, (1 + (part == parts_.end() ? 0 : part->second)) / 2);
        }
        least = std::min(least.value_or(own), own);
    }
    return static_cast<std::uint32_t>(least.value_or(0));
}

} // namespace mortise::budget
