// A thread that does one piece of work again and again.
#pragma once

#include "daemon/failure_log.hpp"

#include <condition_variable>
#include <functional>
#include <thread>

namespace mortise::mortised {

/// It pauses for a second after each time, and for `pause_after_error` if the work throws.
inline std::jthread repeat(std::chrono::seconds pause_after_error,
                           std::function<void(const std::stop_token&)> work) {
    return std::jthread([pause_after_error, work = std::move(work)](const std::stop_token& stop) {
        FailureLog failures;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        while (!stop.stop_requested()) {
            const bool worked = failures.attempt([&] { work(stop); });
            std::condition_variable_any().wait_for(
                lock, stop, worked ? std::chrono::seconds(1) : pause_after_error,
                [] { return false; });
        }
    });
}

} // namespace mortise::mortised
