// The near policy: jobs share sockets, and a job's cores are on those of its devices.
#pragma once

#include "request/select_quirks.hpp"
#include "request/shapes.hpp"

namespace mortise {

/// The job gets --gres-flags=enforce-binding.
struct NearPlan {
    /// And only sockets with so many free cores; zero if Slurm needs no such help.
    std::uint64_t cores_on_socket = 0;
    /// The layout that it is held to; zero if that stays open.
    std::uint64_t nodes = 0;
    std::uint64_t tasks_per_node = 0;
};

/// Whether any of the queues in a comma list has the policy.
bool runs_near(const ShapeIndex& index, std::string_view queues);

/// `request` has the cluster's defaults. Empty if it has no device, or does not fit beside its
/// devices. `keeps_by_socket` says that kept cores are on their devices' sockets.
std::optional<NearPlan> plan_near(const ShapeIndex& index, const Request& request,
                                  SelectQuirks quirks, bool keeps_by_socket);

} // namespace mortise
