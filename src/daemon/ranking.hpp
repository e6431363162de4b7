// The daemon's care of waiting jobs' site factors.
#pragma once

#include "daemon/updates.hpp"
#include "policy/priority.hpp"

namespace mortise::mortised {

class Ranking {
public:
    /// Changes the factors that are due. It does nothing unless the queue or a standing has
    /// changed.
    void update(const ShapeIndex& index, const QueueState& state, bool has_changed,
                Standings standings);

private:
    Ranker ranker_;
    Standings standings_;
    Updates updates_;
    bool is_done_ = true;
};

} // namespace mortise::mortised
