#pragma once

#include "site/section.hpp"
#include "site/site.hpp"

namespace mortise {

/// Sets the site's pools, and each queue's `pool` from its table, once the rest has been read.
void read_pools(const std::optional<Field>& pools, const std::vector<Section>& queue_tables,
                Site& site);

} // namespace mortise
