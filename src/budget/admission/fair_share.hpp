// Fair-share, in each pool apart.
#pragma once

#include "budget/admission/headroom.hpp"
#include "budget/pricing/max_cost.hpp"

namespace mortise::budget {

/// A pool's weight times 2^(-U/S). S is a project's part of the pool's grants. U is the mean of the
/// project's and the user's parts of the pool's recent use. A project without grants of its own
/// counts with the one that shares with it.
class FairShares {
public:
    /// `running` is what jobs have used and not yet been charged.
    void update(std::shared_ptr<const ledger::AllFunds> funds, const Totals& running);

    /// Of the job's pools, the one in which it stands worst.
    [[nodiscard]] std::uint32_t points(const Site& site, const PricedJob& priced,
                                       const Cost& cost) const;

private:
    [[nodiscard]] ledger::Budget holder_of(const ledger::Budget& budget) const;

    std::shared_ptr<const ledger::AllFunds> funds_ = std::make_shared<const ledger::AllFunds>();
    std::map<ledger::Budget, double> factors_; ///< for a user who has had all of the project's use
    std::map<Payer, double> parts_;            ///< of the project's use
};

} // namespace mortise::budget
