#pragma once

#include "pbs/import/listing.hpp"
#include "slurmconf/import.hpp"

namespace mortise::pbs {

/// A site with a PBS Pro server's hosts, execution queues and resources.
slurmconf::Import import_listing(const Listing& listing);

} // namespace mortise::pbs
