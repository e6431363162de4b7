// The daemon's care of waiting jobs' site factors.
#pragma once

#include "daemon/job_update_pacer.hpp"
#include "priority/ranker.hpp"

namespace mortise::mortised {

class SiteFactors {
public:
    /// Changes the factors that are due. It does nothing unless the queue or a standing has
    /// changed.
    void update(const ShapeIndex& index, const QueueState& state, bool has_changed,
                Standings standings);

private:
    Ranker ranker_;
    Standings standings_;
    JobIds just_changed_; ///< by rounds that left changes over
    JobUpdatePacer updates_{std::chrono::minutes(2)};
    bool is_done_ = true;
};

} // namespace mortise::mortised
