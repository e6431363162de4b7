// Changes to waiting jobs, at a pace that leaves the daemon time for its other work.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <vector>

namespace mortise::mortised {

class JobUpdatePacer {
public:
    /// `send` returns false if slurmctld turns a change down. Returns whether all were made.
    template <typename Change, typename Send>
    bool make(const std::vector<Change>& changes, Send send) {
        const auto start = Clock::now();
        std::erase_if(resting_, [&](const auto& entry) { return entry.second < start; });
        for (const Change& change : changes) {
            if (Clock::now() > start + time_in_a_round)
                return false;
            if (!resting_.contains(change.job) && !send(change))
                resting_[change.job] = start + rest;
        }
        return resting_.empty();
    }

private:
    using Clock = std::chrono::steady_clock;

    static constexpr std::chrono::milliseconds time_in_a_round{500};
    /// Slurm 22.05 takes 5 s to turn down a change to a job that slurmdbd has yet to acknowledge.
    static constexpr std::chrono::minutes rest{2};

    std::map<std::uint32_t, Clock::time_point> resting_;
};

} // namespace mortise::mortised
