// The daemon's care of budgets, and the threads that it takes, for as long as it writes the ledger.
#pragma once

#include "daemon/api_server.hpp"
#include "daemon/job_update_pacer.hpp"
#include "daemon/mailer.hpp"
#include "daemon/plugin_server.hpp"
#include "daemon/queue_watch.hpp"
#include "daemon/settler.hpp"
#include "slurm/client/overtime_watch.hpp"

namespace mortise::mortised {

class Budgets {
public:
    Budgets(const std::shared_ptr<const ShapeIndex>& index, ledger::Ledger ledger);

    void set_site(const std::shared_ptr<const ShapeIndex>& index);

    /// Call it before each refresh of the watch. True if the jobs must be priced anew.
    bool prepare();
    /// Takes the watch's jobs, holds or releases those that are due, and says where each stands.
    /// Empty until slurmdbd has answered, and while the lead is in doubt.
    std::optional<Standings> review(QueueWatch& watch);

    [[nodiscard]] const budget::Balances& balances() const { return balances_; }
    /// Whether a job waits only for another to end, or to be seen held.
    [[nodiscard]] bool has_line() const { return has_line_; }
    [[nodiscard]] bool has_stepped_down() const { return writer_.has_stepped_down(); }

private:
    /// What must go on while slurmctld or slurmdbd hangs.
    void attend();

    std::filesystem::path state_;
    budget::Balances balances_;
    budget::LedgerWriter writer_;
    ledger::Time controller_epoch_ = 0;
    std::atomic<ledger::Time> controller_since_ = 0; ///< when that last changed
    std::jthread clerk_;
    slurm::OvertimeWatch overtime_;
    std::shared_ptr<const budget::Commitments> listed_;
    ledger::Time confirmed_ = 0; ///< when that list was last known to be true
    budget::Balances::Moment asked_;
    Progress progress_;
    JobUpdatePacer holds_{std::chrono::seconds(10)};
    bool has_line_ = false;
    std::set<std::uint32_t> would_hold_;
    Settler settler_;
    Mailer mailer_;
    ApiServer api_server_;
    std::optional<PluginServer> plugin_server_; ///< once the balances are ready
};

} // namespace mortise::mortised
