// One sentence, with the numbers and the remedy, for a job that fits only by taking what is kept.
#pragma once

#include "request/node_footprint.hpp"
#include "request/shapes.hpp"

namespace mortise {

std::string explain_keep_refusal(const NodeFootprint& footprint, const Candidates& candidates);

/// For one that would close a node to other jobs without asking for all its devices.
std::string explain_shut_out(const NodeFootprint& footprint, const Candidates& candidates);

} // namespace mortise
