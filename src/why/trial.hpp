// A waiting job, or another in its place, as Slurm would look for room for it.
#pragma once

#include "status/cluster_state.hpp"

namespace mortise::why {

using namespace status;

struct TrialRequest {
    Request request; ///< without counters. In a block queue it has only blocks and devices.
    std::uint64_t minutes = 0;
    /// Submitted anew, it would be behind all that wait now.
    bool is_near = false; ///< it can have only cores on the sockets of its devices
    bool is_new = false;
    std::vector<Gres> on_each_block;
    std::vector<Gres> counters_per_node;
    std::vector<Gres> counters_per_task;
};

TrialRequest trial_of(const ClusterState& cluster, const Job& job);

/// What a user could submit.
struct Resubmission {
    Request request;
    std::uint64_t minutes = 0;
    std::string unfunded_nodes; ///< which the budgets would exclude again
};

/// The job as its user asked for it, with the blocks and nodes that it was given. Empty if a policy
/// has rewritten it and its record lacks the request.
std::optional<Resubmission> resubmission_of(const ClusterState& cluster, const Job& job);

/// Throws if a policy would refuse it.
TrialRequest trial_of(const ClusterState& cluster, const Resubmission& anew);

} // namespace mortise::why
