// The keys of a queue that say how near a job's cores are to its devices.
#pragma once

#include "site/section.hpp"
#include "site/site.hpp"

namespace mortise {

/// Reads `block` and `near` into the site's queues, and divides the nodes that have a block for
/// each device.
void read_placement(const std::vector<Section>& queue_tables, Site& site);

} // namespace mortise
