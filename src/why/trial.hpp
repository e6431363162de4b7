// A waiting job, or another in its place, as Slurm would look for room for it.
#pragma once

#include "status/cluster_state.hpp"

namespace mortise::why {

using namespace status;

struct TrialRequest {
    Request request; ///< without counters. In a block queue it has only blocks and devices.
    std::uint64_t minutes = 0;
    bool is_near = false;   ///< it can have only cores on the sockets of its devices
    bool is_advice = false; ///< so where Slurm may or may not start it, it does not count
    bool is_new = false;    ///< and so behind all that wait now
    std::vector<Gres> on_each_block;
    std::vector<Gres> counters_per_node;
    std::vector<Gres> counters_per_task;
};

TrialRequest trial_of(const ClusterState& cluster, const Job& job);

/// What a user could ask for.
struct Wish {
    Request request;
    std::uint64_t minutes = 0;
    std::string unfunded_nodes; ///< which the budgets would exclude again
    bool is_new = false;        ///< the job must be submitted again for it
};

/// The job as its user asked for it. Empty if a policy has rewritten it and its record lacks the
/// request.
std::optional<Wish> wish_of(const ClusterState& cluster, const Job& job);

/// Throws if a policy would refuse it.
TrialRequest trial_of(const ClusterState& cluster, const Wish& wish);

} // namespace mortise::why
