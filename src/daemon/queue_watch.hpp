// The daemon's copy of slurmctld's queue and nodes.
#pragma once

#include "budget/admission/live_job.hpp"
#include "priority/ranker.hpp"
#include "request/queue_settings.hpp"
#include "status/queue_reading.hpp"

#include <ctime>
#include <utility>

namespace mortise::mortised {

/// Needs a Controller to exist.
class QueueWatch {
public:
    /// Fetches only the lists that have changed. False if neither has.
    bool refresh(const ShapeIndex& index);
    /// False if their settings are as before.
    bool refresh_queues();
    /// Makes the next refreshes fetch everything.
    void forget() {
        jobs_read_ = nodes_read_ = 0;
        queues_.clear();
        user_names_.clear();
    }

    [[nodiscard]] const std::vector<QueueSettings>& queues() const { return queues_; }
    [[nodiscard]] const QueueState& state() const { return state_; }
    /// For a site with budgets, if the jobs have been fetched since the last call.
    std::optional<std::vector<budget::LiveJob>> take_live_jobs() {
        return std::exchange(live_jobs_, std::nullopt);
    }

private:
    const std::string& name_of(std::uint32_t user);
    bool refresh_jobs(const ShapeIndex& index);
    bool refresh_nodes();

    QueueState state_;
    std::vector<NodeLoad> loads_;
    status::Loans loans_;
    std::unordered_map<std::uint32_t, std::string> user_names_;
    std::vector<QueueSettings> queues_;
    std::optional<std::vector<budget::LiveJob>> live_jobs_;
    std::time_t jobs_read_ = 0; ///< by the controller's clock
    std::time_t nodes_read_ = 0;
    std::time_t qoses_read_ = 0;
    std::map<std::string, std::uint32_t> qos_priorities_;
};

} // namespace mortise::mortised
