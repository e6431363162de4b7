// Whether the controller runs with what a site needs.
#pragma once

#include "adopt/findings.hpp"
#include "adopt/needs.hpp"

namespace mortise::adopt {

/// `live` are the lines that would declare the controller's settings, nodes and partitions.
void check_live(const Needs& needs, const std::vector<ConfLine>& live, Findings& findings);

} // namespace mortise::adopt
