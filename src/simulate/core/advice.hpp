// Which `keep` suits a workload.
#pragma once

#include "simulate/core/outcome.hpp"

#include <span>

namespace mortise::simulate {

/// A few that are worth a replay, from the least kept to the most. Each has a `keep` for every kind
/// of node with devices that is shared by cores, and so little that every job still fits a node.
std::vector<Site> sites_to_try(const Site& site, const Workload& workload);

/// The position of the best, or nothing if none gains on `stock`.
std::optional<std::size_t> best_of(const Outcome& stock, std::span<const Outcome> tried);

/// As lines of a site file.
std::string keep_lines(const Site& site);

} // namespace mortise::simulate
