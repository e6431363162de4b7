// How much of a job the nodes open to it could hold, under some rule about each node.
#pragma once

#include "request/node_footprint.hpp"
#include "request/shapes.hpp"

#include <functional>

namespace mortise {

/// If it allows a part, it allows one with fewer tasks.
using NodeFilter = std::function<bool(const Shape&, NodePart)>;

inline bool any_part(const Shape& /*shape*/, NodePart /*part*/) {
    return true;
}

/// The last of `span` that `allows`, or zero. What it allows must come first.
std::uint64_t last_allowed(Span span, const std::function<bool(std::uint64_t)>& allows);

/// The most that one node can hold; zeros if it can hold no part of the job.
NodePart capacity(const NodeFootprint& footprint, const Shape& shape, const NodeFilter& filter);

struct Reach {
    bool has_nodes = false; ///< enough of them, and all that the job must have
    std::uint64_t tasks = 0;
    bool suffices = false;
};

Reach reach(const NodeFootprint& footprint, const Candidates& candidates, const NodeFilter& filter);

/// Any `nodes` nodes but the excluded hold all of a job's tasks.
struct SureChoice {
    std::uint64_t nodes = 0;
    std::vector<std::string_view> excluded;
};

/// The one that excludes least.
std::optional<SureChoice> sure_choice(const NodeFootprint& footprint, const Candidates& candidates,
                                      const NodeFilter& filter);

} // namespace mortise
