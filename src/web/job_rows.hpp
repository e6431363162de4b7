// The rows of the page's queue.
#pragma once

#include "web/map.hpp"

namespace mortise::web {

/// What is empty selects all.
struct JobFilter {
    std::string search; ///< a job's id, or words that its row must show
    std::string state;  ///< "waiting", "running" or "ended"
    std::string queue;
    std::string user;
    std::size_t offset = 0;
};

/// One page of those that match, and their number.
Json jobs_of(const status::ClusterState& cluster, const JobFilter& filter);

} // namespace mortise::web
