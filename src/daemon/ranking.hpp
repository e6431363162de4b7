// The daemon's care of waiting jobs' site factors.
#pragma once

#include "slurm/queue_watch.hpp"

#include <chrono>

namespace mortise::mortised {

class Ranking {
public:
    /// Looks at the queue and changes what is due. Returns how long to leave the controller alone.
    std::chrono::milliseconds round(const ShapeIndex& index);

    /// Makes the next round rank the queue even if it has not changed.
    void start_over() { watch_.forget(); }

private:
    slurm::QueueWatch watch_;
    Ranker ranker_;
    std::chrono::milliseconds last_wait_{};
};

} // namespace mortise::mortised
