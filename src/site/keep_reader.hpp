#pragma once

#include "site/section.hpp"
#include "site/site.hpp"

namespace mortise {

/// Once the group has all its hardware.
Keep read_keep_of_nodes(const Field& table, const NodeGroup& group);

/// Sets each queue's `keep` and `borrow` from its table, once all of them have their nodes.
void read_keep(const std::vector<Section>& queue_tables, Site& site);

} // namespace mortise
