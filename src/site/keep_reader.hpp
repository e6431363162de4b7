#pragma once

#include "site/section.hpp"
#include "site/site.hpp"

namespace mortise {

/// Sets each queue's `keep` from its table, once all of them have their nodes.
void read_keep(const std::vector<Section>& queue_tables, Site& site);

} // namespace mortise
