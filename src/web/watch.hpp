// One reader of slurmctld for all open pages. It rests while no page asks.
#pragma once

#include "status/cluster_state.hpp"

#include <condition_variable>
#include <functional>
#include <memory>
#include <thread>

namespace mortise::web {

struct Sighting {
    /// The last that could be read; null before the first.
    std::shared_ptr<const status::ClusterState> cluster;
    std::shared_ptr<const std::string> map; ///< its JSON for the page
    std::uint64_t version = 0;              ///< which changes only with that
    std::string failure;                    ///< of the last reading; empty if it went well
    std::chrono::steady_clock::time_point seen;
    std::chrono::milliseconds interval{}; ///< between readings
};

class Watch {
public:
    using Reader = std::function<std::shared_ptr<const status::ClusterState>()>;
    explicit Watch(Reader read);

    /// After a rest it waits a moment for a new one, and otherwise never.
    Sighting latest();

private:
    void run(const std::stop_token& stop);
    [[nodiscard]] Sighting after_reading(Sighting last) const;

    Reader read_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    Sighting sighting_;
    bool is_wanted_ = false;
    bool rests_ = true;
    std::jthread thread_;
};

} // namespace mortise::web
