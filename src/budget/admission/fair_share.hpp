// Fair-share, in each pool apart.
#pragma once

#include "budget/ledger/funds.hpp"
#include "site/site.hpp"

namespace mortise::budget {

using FundsByBudget = std::map<ledger::Budget, ledger::Funds>;

/// A pool's weight times 2^(-U/S), where U is a project's part of the pool's recent use, and S its
/// part of the pool's grants.
class FairShares {
public:
    /// `running` is what jobs have used and not yet been charged, in units.
    void update(const Site& site, const FundsByBudget& funds,
                const std::map<ledger::Budget, double>& running);

    /// Of the job's pools, the one in which its project stands worst.
    [[nodiscard]] std::uint32_t points(const Site& site, const std::string& project,
                                       const Cost& cost) const;

private:
    std::map<ledger::Budget, double> factors_;
};

} // namespace mortise::budget
