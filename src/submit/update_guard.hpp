// The guard on `scontrol update`, which would otherwise undo every policy.
#pragma once

#include "request/shapes.hpp"

namespace mortise {

/// What is to change.
struct Update {
    bool resizes = false;              ///< nodes, tasks, CPUs, memory, devices or sharing
    bool reselects = false;            ///< the constraint or the preference
    std::optional<std::string> queues; ///< the new ones
};

/// Throws if the update could take a job out of its plan, or put one unplanned beside others.
/// `queues` are all that the job is in now, as a comma list.
void check_update(const ShapeIndex& index, std::string_view queues, const Update& update);

} // namespace mortise
