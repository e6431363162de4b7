// How much of a job the nodes open to it could hold, under some rule about each node.
#pragma once

#include "policy/appetite.hpp"
#include "policy/shapes.hpp"

#include <functional>

namespace mortise {

/// If it allows a portion, it allows one with fewer tasks.
using Rule = std::function<bool(const Shape&, Portion)>;

inline bool any_portion(const Shape& /*shape*/, Portion /*portion*/) {
    return true;
}

/// The last of `span` that `allows`, or zero. What it allows must come first.
std::uint64_t last_allowed(Span span, const std::function<bool(std::uint64_t)>& allows);

/// The most that one node can hold; zeros if it can hold no part of the job.
Portion capacity(const Appetite& appetite, const Shape& shape, const Rule& rule);

struct Reach {
    bool has_nodes = false; ///< enough of them, and all that the job must have
    std::uint64_t tasks = 0;
    bool suffices = false;
};

Reach reach(const Appetite& appetite, const Candidates& candidates, const Rule& rule);

/// Any `nodes` nodes but the excluded hold all of a job's tasks.
struct SureChoice {
    std::uint64_t nodes = 0;
    std::vector<std::string_view> excluded;
};

/// The one that excludes least.
std::optional<SureChoice> sure_choice(const Appetite& appetite, const Candidates& candidates,
                                      const Rule& rule);

} // namespace mortise
