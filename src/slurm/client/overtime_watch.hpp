#pragma once

#include "budget/pricing/price.hpp"

#include <ctime>

namespace mortise::slurm {

/// OverTimeLimit, of the cluster and of each partition. It needs a Controller to exist.
class OvertimeWatch {
public:
    /// Fetches only what has changed.
    const Overtime& current();

private:
    Overtime overtime_;
    std::time_t settings_read_ = 0;
    std::time_t queues_read_ = 0;
};

} // namespace mortise::slurm
