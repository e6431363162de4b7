#include "budget/admission/fair_share.hpp"

#include <cmath>

namespace mortise::budget {
namespace {

/// Every change is a request to slurmctld for each of a project's waiting jobs.
constexpr double smallest_change = 0.01;

struct Stake {
    double granted = 0;
    double used = 0;
};

} // namespace

void FairShares::update(const Site& site, const FundsByBudget& funds,
                        const std::map<ledger::Budget, double>& running) {
    std::map<ledger::Budget, Stake> stakes;
    for (const auto& [budget, own] : funds)
        stakes[budget] = {in_units(own.granted), own.recent_use};
    for (const auto& [budget, units] : running)
        stakes[budget].used += units;
    std::map<std::string, Stake> pools;
    for (const auto& [budget, stake] : stakes) {
        pools[budget.pool].granted += stake.granted;
        pools[budget.pool].used += stake.used;
    }
    for (const auto& [budget, stake] : stakes) {
        const Stake& all = pools[budget.pool];
        const double share = all.granted > 0 ? stake.granted / all.granted : 1;
        double factor = 1;
        if (stake.used > 0)
            factor = share > 0 ? std::exp2(-stake.used / all.used / share) : 0;
        double& known = factors_.try_emplace(budget, 1).first->second;
        if (std::abs(factor - known) >= smallest_change)
            known = factor;
    }
    std::erase_if(factors_, [&](const auto& entry) {
        return !stakes.contains(entry.first) || site.find_pool(entry.first.pool) == nullptr;
    });
}

std::uint32_t FairShares::points(const Site& site, const std::string& project,
                                 const Cost& cost) const {
    std::optional<double> least;
    for (const auto& [pool, amount] : cost) {
        const auto known = factors_.find({project, pool});
        const double own =
            site.find_pool(pool)->fairshare_weight * (known == factors_.end() ? 1 : known->second);
        least = std::min(least.value_or(own), own);
    }
    return static_cast<std::uint32_t>(least.value_or(0));
}

} // namespace mortise::budget
