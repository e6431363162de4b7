// The daemon's copy of slurmctld's queue and nodes.
#pragma once

#include "budget/admission/live_job.hpp"
#include "priority/ranker.hpp"

#include <ctime>
#include <utility>

namespace mortise::mortised {

/// Needs a Controller to exist.
class QueueWatch {
public:
    /// Fetches only the lists that have changed. False if neither has.
    bool refresh(const ShapeIndex& index);
    /// Makes the next refresh fetch both.
    void forget() { jobs_read_ = nodes_read_ = 0; }

    [[nodiscard]] const QueueState& state() const { return state_; }
    /// For a site with budgets, if the jobs have been fetched since the last call.
    std::optional<std::vector<budget::LiveJob>> take_live_jobs() {
        return std::exchange(live_jobs_, std::nullopt);
    }

private:
    bool refresh_jobs(const ShapeIndex& index);
    bool refresh_nodes();

    QueueState state_;
    std::optional<std::vector<budget::LiveJob>> live_jobs_;
    std::time_t jobs_read_ = 0; ///< by the controller's clock
    std::time_t nodes_read_ = 0;
};

} // namespace mortise::mortised
