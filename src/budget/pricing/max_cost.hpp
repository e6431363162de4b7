// The most that a job can cost, while Slurm is still free to choose its queue and its nodes.
#pragma once

#include "budget/pricing/price.hpp"
#include "request/node_footprint.hpp"

namespace mortise {

/// Slurm ends even a job without a time limit after this long.
inline constexpr std::chrono::minutes longest_limit = std::chrono::days(365);

/// A job as the budgets see it, once the other policies have rewritten it.
struct PricedJob {
    std::string project;
    std::string qos;
    Request request;           ///< as Slurm has it, and with the `blocks` of its plan
    std::uint64_t cpus = 0;    ///< in all; it may be more than the request's tasks explain
    std::uint64_t minutes = 0; ///< its time limit; zero leaves that to its queue
    std::uint64_t members = 1; ///< of an array
    std::string user;

    bool operator==(const PricedJob&) const = default;
};

/// Those in a comma list, whether or not the site has them; the default one if it is empty.
std::vector<std::string> queue_names(const Site& site, std::string_view list);

class MaxCost {
public:
    /// A way in which Slurm could place the job.
    struct Outcome {
        std::string queue;
        Usage usage;
        Span nodes; ///< over which it may be spread
    };

    /// Both must outlive it.
    MaxCost(const ShapeIndex& index, const PricedJob& priced);

    [[nodiscard]] std::chrono::minutes time_limit() const;
    /// For one member. A job that could draw on one pool or another is counted in both.
    [[nodiscard]] Cost cost(const Overtime& overtime, std::chrono::minutes limit) const;
    [[nodiscard]] Cost cost(const Overtime& overtime) const { return cost(overtime, time_limit()); }

    [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }

    /// The nodes on which it would pay for devices that it has not asked for, if it can do without
    /// them.
    [[nodiscard]] std::string avoidable_nodes() const;

private:
    void add_queue(const std::string& queue);

    const ShapeIndex* index_;
    const PricedJob* priced_;
    std::vector<Outcome> outcomes_;
    std::set<const Shape*> with_unasked_devices_;
    bool can_avoid_devices_ = false;
};

} // namespace mortise
