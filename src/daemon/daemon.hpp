// The daemon's main loop.
#pragma once

#include "daemon/budgets.hpp"
#include "daemon/failure_log.hpp"
#include "daemon/metrics_server.hpp"
#include "daemon/site_factors.hpp"
#include "daemon/standby.hpp"
#include "os/file_watch.hpp"
#include "os/heartbeat.hpp"
#include "slurm/client/controller.hpp"

namespace mortise::mortised {

class Daemon {
public:
    /// Without a `metrics_address` it serves none.
    Daemon(const std::filesystem::path& conf, const std::string& metrics_address);

    /// Until a signal asks it to stop.
    void run();

private:
    /// False while it has budgets and another daemon keeps them.
    bool take_turn();
    /// Returns how long to leave the controller alone.
    std::chrono::milliseconds round();
    /// Prices go by the time limits that slurmctld has, whatever the site file says.
    void follow_queues();
    void reload();

    Signals signals_; // first, so that every thread inherits the mask
    slurm::Controller controller_;
    std::filesystem::path site_file_;
    FileWatch site_watch_;
    std::shared_ptr<const ShapeIndex> index_;
    Descriptor lock_;
    Heartbeat heartbeat_;
    QueueWatch watch_;
    SiteFactors site_factors_;
    Standby standby_;
    std::optional<Budgets> budgets_;
    std::optional<MetricsServer> metrics_;
    FailureLog failures_;
    std::chrono::milliseconds last_wait_{};
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point logged_start_; ///< the last whose slowness was logged
};

} // namespace mortise::mortised
