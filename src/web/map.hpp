// What the map and the list of cards draw. front/api.ts has the same types. It is no public
// interface.
#pragma once

#include "status/cluster_state.hpp"

#include <nlohmann/json_fwd.hpp>

namespace mortise::web {

using Json = nlohmann::ordered_json;

/// Of a job's name or comment.
inline constexpr std::size_t longest_text = 200;

/// The nodes, the jobs on them, and the cards.
Json map_of(const status::ClusterState& cluster);

} // namespace mortise::web
