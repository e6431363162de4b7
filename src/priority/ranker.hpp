// Each waiting job's site_factor. Slurm starts jobs strictly in order, so one that is blocked holds
// back all behind it, of whatever kind. Tiers far apart put the kind first that can move, and
// within a tier the site's own priorities decide.
#pragma once

#include "request/free_resources.hpp"
#include "util/interned.hpp"

namespace mortise {

enum class Tier : std::uint32_t {
    spent,     ///< jobs that a pool which deprioritizes cannot pay for
    level,     ///< device jobs that wait for a device, and every job while the daemon is down
    plain,     ///< jobs without devices
    lifted,    ///< device jobs with an idle device in sight
    overdue,   ///< the first of its kind, for as long as the others have had their turn
    kept_only, ///< lifted, and wants nothing that an overdue job could use
};

/// The site's own priorities must lie closer together than this.
inline constexpr std::uint32_t tier_step = 100'000'000;

/// What the budgets say of a job.
struct Standing {
    bool is_spent = false;
    std::uint32_t fair_share = 0; ///< less than half a step

    bool operator==(const Standing&) const = default;
};

/// By job.
using Standings = std::unordered_map<std::uint32_t, Standing>;

/// It is even, which leaves the lowest bit to the ranker.
constexpr std::uint32_t factor_of(Tier tier, Standing standing = {}) {
    return static_cast<std::uint32_t>(standing.is_spent ? Tier::spent : tier) * tier_step +
           standing.fair_share / 2 * 2;
}

/// For a job as it is submitted.
Tier first_tier(const ShapeIndex& index, const Request& request, bool daemon_is_up);

struct WaitingJob {
    std::uint32_t id = 0;
    std::uint32_t priority = 0; ///< with the factor
    std::int64_t factor = 0;
    std::uint64_t members = 1; ///< of an array, that could start together
    bool eligible = true;      ///< it waits only for its turn, or for resources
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
    std::uint32_t factor = 0;

    bool operator==(const FactorChange&) const = default;
};

class Ranker {
public:
    /// In an order that never lets a job pass another of its kind on the way.
    std::vector<FactorChange> changes(const ShapeIndex& index, const QueueState& state,
                                      const Standings& standings = {});

private:
    /// The first job of a kind.
    class Head {
    public:
        /// Whether every job that was running when this one came first has ended since.
        bool is_overdue(const WaitingJob& job, const QueueState& state);

    private:
        std::pair<std::uint32_t, std::uint64_t> job_; ///< an array keeps its id as members start
        std::int64_t since_ = 0;
    };

    Head plain_head_;
    Head device_head_;
};

} // namespace mortise
