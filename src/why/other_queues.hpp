// The queues to which a waiting job could move.
#pragma once

#include "why/trial.hpp"

namespace mortise::why {

struct OtherQueue {
    std::string name;
    std::string harm; ///< a sentence; empty if the job loses nothing there
};

/// Those whose rules admit it as it is, the harmless ones first. They need not have room.
std::vector<OtherQueue> other_queues(const ClusterState& cluster, const Job& job, const Wish& wish);

} // namespace mortise::why
