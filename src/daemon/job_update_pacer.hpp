// Changes to waiting jobs, at a pace that leaves the daemon time for its other work.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <vector>

namespace mortise::mortised {

class JobUpdatePacer {
public:
    /// A job whose change is turned down is left alone for `rest`: Slurm 22.05 takes 5 s to do so
    /// for a job that slurmdbd has yet to acknowledge.
    explicit JobUpdatePacer(std::chrono::seconds rest) : rest_(rest) {}

    /// `send` returns false if slurmctld turns a change down. Returns whether all were made.
    template <typename Change, typename Send>
    bool make(const std::vector<Change>& changes, Send send) {
        const auto start = Clock::now();
        std::erase_if(resting_, [&](const auto& entry) { return entry.second < start; });
        for (const Change& change : changes) {
            if (Clock::now() > start + time_in_a_round)
                return false;
            if (!resting_.contains(change.job) && !send(change))
                resting_[change.job] = start + rest_;
        }
        return resting_.empty();
    }

private:
    using Clock = std::chrono::steady_clock;

    static constexpr std::chrono::milliseconds time_in_a_round{500};

    std::chrono::seconds rest_;
    std::map<std::uint32_t, Clock::time_point> resting_;
};

} // namespace mortise::mortised
