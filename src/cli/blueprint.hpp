#pragma once

#include "cli/commands.hpp"
#include "sandbox/configure.hpp"
#include "slurmconf/rehearsal.hpp"

namespace mortise::cli {

/// The private cluster of --site and --conf; empty without either. It prints its notes.
std::optional<sandbox::Blueprint>
blueprint_of(const ClusterOptions& options,
             slurmconf::Extent extent = slurmconf::Extent::few_nodes);

} // namespace mortise::cli
