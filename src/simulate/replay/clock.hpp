// The replay's hold on the clock of its daemons.
#pragma once

#include "os/posix.hpp"
#include "simulate/replay/shared_clock.hpp"

#include <thread>

namespace mortise::simulate {

class Clock {
public:
    /// Processes that this one starts from now on find the file by their environment.
    explicit Clock(const std::filesystem::path& file);
    ~Clock();
    Clock(const Clock&) = delete;
    Clock& operator=(const Clock&) = delete;

    [[nodiscard]] Moment now() const { return shared_->now; }
    /// It goes by itself until the thread ends, for daemons that are starting.
    [[nodiscard]] std::jthread run_freely();

    /// It wakes nobody. The daemons must be at rest.
    void jump_to(Moment moment) { shared_->now = std::max(moment, now()); }
    void ring_for(Sleeper sleeper) { shared_->ring_for(sleeper); }

    /// Waits until those processes have nothing left to do in this moment. Brief sleeps may take it
    /// on, up to `latest`. Throws if one has ended.
    void settle(const std::vector<pid_t>& processes, Moment latest);

private:
    SharedClock* shared_;
};

} // namespace mortise::simulate
