// The clock of a replay, in a file that its processes map. It stands still until it is moved.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <climits>

namespace mortise::simulate {

inline constexpr const char* clock_variable = "MORTISE_REPLAY_CLOCK";
/// Names the file to which slurmctld adds the id of each job that starts or ends.
inline constexpr const char* journal_variable = "MORTISE_REPLAY_JOURNAL";

/// Since 1970.
using Moment = std::chrono::microseconds;

/// Each is woken apart from the others, so that they take their turns in the same order each time.
enum class Sleeper {
    brief,      ///< a part of some work, such as waiting for a node's answer
    controller, ///< slurmctld's loops
    daemon
};

/// A replay begins this far in the future, so that its moments can be told from the real clock's.
inline constexpr Moment head_start = std::chrono::days(364);

/// A sleep that is shorter is brief.
inline constexpr Moment shortest_loop = std::chrono::milliseconds(100);

struct SharedClock {
    std::atomic<Moment> now;
    std::array<std::atomic<Moment>, 3> woken_until; ///< by Sleeper
    std::atomic<int> brief_sleepers;
    std::atomic<std::uint32_t> rings;

    [[nodiscard]] bool is_due(Sleeper sleeper, Moment deadline) const {
        return woken_until.at(static_cast<std::size_t>(sleeper)).load() >= deadline;
    }

    void ring_for(Sleeper sleeper) {
        woken_until.at(static_cast<std::size_t>(sleeper)) = now.load();
        ++rings;
        syscall(SYS_futex, &rings, FUTEX_WAKE, INT_MAX);
    }

    void await_ring_after(std::uint32_t heard) {
        syscall(SYS_futex, &rings, FUTEX_WAIT, heard, nullptr);
    }
};

} // namespace mortise::simulate
