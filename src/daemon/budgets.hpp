// The daemon's care of budgets, and the threads that it takes.
#pragma once

#include "daemon/call_server.hpp"
#include "daemon/hold_server.hpp"
#include "daemon/settler.hpp"
#include "daemon/updates.hpp"
#include "slurm/live_jobs.hpp"
#include "slurm/queue_watch.hpp"

namespace mortise::mortised {

class Budgets {
public:
    explicit Budgets(const std::shared_ptr<const ShapeIndex>& index);

    void set_site(const std::shared_ptr<const ShapeIndex>& index);

    /// Call it before each refresh of the watch. True if the jobs must be priced anew.
    bool prepare();
    /// Takes the watch's jobs, holds or releases those that are due, and says where each stands.
    /// Empty until slurmdbd has answered.
    std::optional<Standings> review(slurm::QueueWatch& watch);

    [[nodiscard]] const budget::Treasury& treasury() const { return treasury_; }

private:
    std::filesystem::path state_;
    budget::Treasury treasury_;
    budget::Books books_;
    slurm::OvertimeWatch overtime_;
    std::shared_ptr<const budget::Listing> listing_;
    budget::Treasury::Moment asked_;
    Progress progress_;
    Updates stops_;
    Settler settler_;
    CallServer calls_;
    std::optional<HoldServer> holds_; ///< once the treasury is ready
};

} // namespace mortise::mortised
