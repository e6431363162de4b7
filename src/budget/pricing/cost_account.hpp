// A job's cost in words: what is counted, why, and what would lower it.
#pragma once

#include "budget/pricing/max_cost.hpp"

namespace mortise {

struct CostAccount {
    std::string sum;                  ///< "2 GPUs x 6 hours"
    std::vector<std::string> reasons; ///< "Slurm may spread it over 2 nodes"
    std::vector<std::string> savings; ///< "-N1 would lower it to 6"

    /// As one sentence, without its full stop.
    [[nodiscard]] std::string text() const;
};

/// For one member of the job, in a pool on which it could draw.
CostAccount account_for(const ShapeIndex& index, const Overtime& overtime, const PricedJob& priced,
                        const std::string& pool);

} // namespace mortise
