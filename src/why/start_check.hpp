// Whether a waiting job, or a smaller one in its place, could start at this moment. It asks the
// policies what the request would take, and Slurm's plan what is promised to others.
#pragma once

#include "keep/counters.hpp"
#include "request/free_resources.hpp"
#include "why/trial.hpp"

namespace mortise::why {

/// Why a node is not to be had from some time on.
struct Claim {
    Time from = 0;
    const Reservation* reservation = nullptr;
    const Job* job = nullptr; ///< that waits, and for which Slurm has planned the node
};

/// Whether a job waits for nothing but its turn and room.
bool is_in_line(const Job& job);

class StartCheck {
public:
    StartCheck(const ClusterState& cluster, const Job& job);

    /// The nodes on which it could ever have a part, in whatever state they are now.
    [[nodiscard]] std::vector<const NodeUse*> nodes_for(const Request& request) const;
    /// The first that would cut it short; null if there is none.
    [[nodiscard]] const Claim* claim_on(const NodeUse& node, const TrialRequest& trial) const;
    [[nodiscard]] bool needs_whole_node(const Request& request, const NodeUse& node) const;

    /// The most tasks for which the node has counters left. A price may be higher than what a job
    /// takes.
    [[nodiscard]] std::uint64_t affordable_tasks(const NodeUse& node,
                                                 const TrialRequest& trial) const;

    /// Free cores that Slurm keeps for a GPU whose job runs on others.
    [[nodiscard]] std::uint64_t fenced_cores(const NodeUse& node) const;

    [[nodiscard]] bool starts(const TrialRequest& trial) const;
    /// Another waiting job that has room now, and so may come first; null if there is none.
    [[nodiscard]] const Job* rival() const;

    [[nodiscard]] const ClusterState& cluster() const { return *cluster_; }

private:
    void claim(const std::string& nodes, const Claim& claim);
    [[nodiscard]] bool has_room(const TrialRequest& trial,
                                const std::vector<const NodeUse*>& open) const;

    const ClusterState* cluster_;
    const Job* job_;
    KeepCounters keep_counters_;
    std::unordered_map<std::string, std::vector<Claim>> claims_;
    std::optional<std::set<std::string>> reserved_for_it_;
};

/// Whether the node's free blocks can hold one node's part of the request.
bool has_free_blocks(const NodeUse& node, const TrialRequest& trial);

std::uint64_t free_shards(const NodeUse& node);

/// The free cores that the near policy keeps from it.
std::uint64_t far_cores(const NodeUse& node, const TrialRequest& trial);

} // namespace mortise::why
