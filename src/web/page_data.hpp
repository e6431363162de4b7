// What the page draws. front/api.ts has the same types. It is no public interface.
#pragma once

#include "status/cluster_state.hpp"

#include <nlohmann/json_fwd.hpp>

namespace mortise::web {

using Json = nlohmann::ordered_json;

/// The nodes, the jobs on them, and the cards.
Json map_of(const status::ClusterState& cluster);

/// What is empty selects all.
struct JobFilter {
    std::string search; ///< words, each of which a job must have somewhere
    std::string state;  ///< "waiting", "running" or "ended"
    std::string queue;
    std::string user;
    std::size_t offset = 0;
};

/// One page of those that match, and their number.
Json jobs_of(const status::ClusterState& cluster, const JobFilter& filter);

} // namespace mortise::web
