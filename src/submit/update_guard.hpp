// The guard on an `scontrol update` that is not planned anew, which could undo every policy.
#pragma once

#include "request/request_fields.hpp"
#include "request/shapes.hpp"

namespace mortise {

/// What is to change. NumCPUs stands as `bare_cpus`.
struct Update : RequestEdit {
    /// OverSubscribe, CoreSpec or the binding of devices, which Slurm leaves to operators.
    bool changes_sharing = false;

    [[nodiscard]] bool touches_plan() const { return changes_sharing || !named.empty(); }
};

/// Throws if it could take a job out of its plan, or put one unplanned beside others. `queues` are
/// all that the job is in now, as a comma list.
void check_update(const ShapeIndex& index, std::string_view queues, const Update& update);

} // namespace mortise
