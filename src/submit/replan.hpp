// `scontrol update` of a waiting job: it is planned as if it had been submitted so.
#pragma once

#include "submit/record.hpp"
#include "submit/update_guard.hpp"

namespace mortise {

/// A job as slurmctld has it.
struct StoredJob {
    std::string queues; ///< the comma list of all its partitions
    std::string admin_comment;
    bool waits = false;
    /// Of a job that waits. It is what its user asked for only if no policy has applied.
    Request request;
};

/// For a dry run, in which Slurm has a waiting job as its user asked for it.
StoredJob as_if_planned(StoredJob job);

struct Replan {
    Request request;
    Plan plan;
    Submitted submitted; ///< for the job's record
    /// The user's, the plan's and the budgets'.
    std::string excluded_nodes;
    /// Those of its present queues that it moves away from, for which the plan does not speak.
    std::string nodes_left;
};

/// `settings` are of the queues that the job will be in. Empty if it cannot be planned anew or need
/// not be, and check_update must then judge. Throws where a submission would be refused.
std::optional<Replan> replan(const ShapeIndex& index, const StoredJob& job, const Update& update,
                             const QueueSettings& settings, SelectQuirks quirks);

} // namespace mortise
