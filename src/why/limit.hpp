// A job that waits at a limit of its QOS or association.
#pragma once

#include "why/explanation.hpp"

namespace mortise::why {

/// Adds the limit's value, and the jobs that count against it.
void explain_limit(const ClusterState& cluster, const Sources& sources, Explanation& result);

} // namespace mortise::why
