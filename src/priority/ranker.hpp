// Each waiting job's site_factor. Slurm starts jobs strictly in order, so one that is blocked holds
// back all behind it, of whatever kind. A job that can move is raised just past those of the other
// kind, and all others keep the priority that the site gives them.
#pragma once

#include "priority/standing.hpp"
#include "request/free_resources.hpp"
#include "util/interned.hpp"

#include <unordered_set>

namespace mortise {

struct WaitingJob {
    std::uint32_t id = 0;
    std::uint32_t priority = 0; ///< with the factor
    std::int64_t factor = 0;
    std::int64_t nice = 0;
    std::uint64_t members = 1; ///< of an array, that could start together
    bool eligible = true;      ///< it waits only for its turn, or for resources
    bool is_fixed = false;     ///< an administrator has set its priority, so no factor counts
    std::uint32_t qos_priority = 0;
    Interned<Request> request;
};

struct QueueState {
    std::int64_t now = 0; ///< in seconds since 1970
    std::vector<WaitingJob> jobs;
    std::vector<NodeLoad> nodes;
    std::optional<std::int64_t> oldest_start; ///< of the jobs that run beside kept cores
};

struct FactorChange {
    std::uint32_t job = 0;
    std::int64_t factor = 0;

    bool operator==(const FactorChange&) const = default;
};

using JobIds = std::unordered_set<std::uint32_t>;

class Ranker {
public:
    /// The longest for which the first job of a kind is passed by jobs that delay it.
    static constexpr std::chrono::seconds longest_patience = std::chrono::hours(2);

    /// In an order that never lets a job pass another of its kind on the way. A round that was cut
    /// short goes on behind the jobs that it has `just_changed`.
    std::vector<FactorChange> changes(const ShapeIndex& index, const QueueState& state,
                                      const Standings& standings = {},
                                      const JobIds& just_changed = {});

private:
    /// The first job of a kind.
    class Head {
    public:
        /// Whether every job that was running when this one came first has ended, or its patience.
        bool is_overdue(const WaitingJob& job, const QueueState& state);

    private:
        std::pair<std::uint32_t, std::uint64_t> job_; ///< an array keeps its id as members start
        std::int64_t since_ = 0;
    };

    Head plain_head_;
    Head device_head_;
};

} // namespace mortise
