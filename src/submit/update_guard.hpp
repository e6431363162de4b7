// The guard on `scontrol update`, which would otherwise undo every policy.
#pragma once

#include "request/queue_settings.hpp"
#include "request/shapes.hpp"

namespace mortise {

/// What is to change.
struct Update {
    bool resizes = false; ///< the count of nodes, or tasks, CPUs, devices or sharing
    bool changes_preference = false;
    /// It has more, which Slurm may deny after it has made some of the changes here.
    bool has_other_changes = false;
    std::optional<std::string> queues;
    std::optional<std::string> required_nodes;
    std::optional<std::string> excluded_nodes;
    std::optional<std::string> constraint;
    std::optional<MemoryAmount> memory; ///< a size of zero is all of a node's

    [[nodiscard]] bool touches_plan() const {
        return resizes || changes_preference || queues || required_nodes || excluded_nodes ||
               constraint || memory;
    }
};

/// For an update that is not planned anew. Throws if it could take a job out of its plan, or put
/// one unplanned beside others. `queues` are all that the job is in now, as a comma list.
void check_update(const ShapeIndex& index, std::string_view queues, const Update& update);

} // namespace mortise
