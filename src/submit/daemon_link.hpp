#pragma once

#include "budget/protocol/plugin_client.hpp"
#include "os/bounded_worker.hpp"

#include <atomic>

namespace mortise {

/// The controller's way to mortised. Its sockets and heartbeat are files, so a daemon whose state
/// folder hangs counts as down. Any thread may ask.
class DaemonLink {
public:
    explicit DaemonLink(std::chrono::milliseconds patience) : worker_(patience) {}

    /// Empty if it does not answer.
    std::optional<budget::Verdict> ask(const Site& site, const budget::Question& question);
    bool is_at_work(const Site& site);
    /// `reason` is one of `refusal_reasons`.
    void report_refusal(const Site& site, const char* reason);

private:
    std::shared_ptr<budget::PluginClient> client_ = std::make_shared<budget::PluginClient>();
    std::atomic<std::chrono::steady_clock::time_point> at_work_until_;
    BoundedWorker worker_;
};

} // namespace mortise
