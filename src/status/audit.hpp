// Judges what the running jobs hold against the promises of blocks and kept cores.
#pragma once

#include "status/cluster_state.hpp"

namespace mortise::status {

/// How a job came by its place.
enum class Origin {
    planned,   ///< by job_submit, so something has undone its plan
    unplanned, ///< under the present site, but job_submit did not see it
    earlier,   ///< it may be from before the present site
    dry_run,   ///< which promises nothing
};

struct Breach {
    const Job* job = nullptr;
    std::string node;
    std::string what; ///< it follows "job 12 on n1"
    Origin origin = Origin::planned;
};

struct PolicyHistory {
    Time last_change = 0; ///< of the site in force
    bool dry_run = false;
};

/// To judge a dry run, `cluster` must be made from its site with `dry_run` off. The result points
/// into `cluster`, and is in the order of the jobs.
std::vector<Breach> audit(const ClusterState& cluster, const PolicyHistory& history);

} // namespace mortise::status
