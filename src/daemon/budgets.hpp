// The daemon's care of budgets, and the threads that it takes.
#pragma once

#include "daemon/api_server.hpp"
#include "daemon/job_update_pacer.hpp"
#include "daemon/plugin_server.hpp"
#include "daemon/queue_watch.hpp"
#include "daemon/settler.hpp"
#include "slurm/client/overtime_watch.hpp"

namespace mortise::mortised {

class Budgets {
public:
    explicit Budgets(const std::shared_ptr<const ShapeIndex>& index);

    void set_site(const std::shared_ptr<const ShapeIndex>& index);

    /// Call it before each refresh of the watch. True if the jobs must be priced anew.
    bool prepare();
    /// Takes the watch's jobs, holds or releases those that are due, and says where each stands.
    /// Empty until slurmdbd has answered.
    std::optional<Standings> review(QueueWatch& watch);

    [[nodiscard]] const budget::Balances& balances() const { return balances_; }

private:
    std::filesystem::path state_;
    budget::Balances balances_;
    budget::LedgerWriter writer_;
    slurm::OvertimeWatch overtime_;
    std::shared_ptr<const budget::Commitments> listed_;
    budget::Balances::Moment asked_;
    Progress progress_;
    JobUpdatePacer stops_;
    Settler settler_;
    ApiServer api_server_;
    std::optional<PluginServer> plugin_server_; ///< once the treasury is ready
};

} // namespace mortise::mortised
