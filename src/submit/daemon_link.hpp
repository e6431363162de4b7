#pragma once

#include "budget/protocol/plugin_protocol.hpp"
#include "os/bounded_worker.hpp"
#include "os/posix.hpp"

#include <mutex>

namespace mortise {

/// The controller's way to mortised. Its sockets are files, so a daemon whose state
/// folder hangs counts as down. Any thread may ask.
class DaemonLink {
public:
    explicit DaemonLink(std::chrono::milliseconds patience) : worker_(patience) {}

    /// Empty if it does not answer. One that is late is not asked again until it has caught up, so
    /// that a flood of submissions costs the controller nothing.
    std::optional<budget::Verdict> ask(const Site& site, const budget::Question& question);
    /// `reason` is one of `refusal_reasons`.
    void report_refusal(const Site& site, const char* reason);

private:
    std::mutex mutex_; ///< for the next two
    Descriptor connection_;
    bool is_late_ = false;
    BoundedWorker worker_;
};

} // namespace mortise
