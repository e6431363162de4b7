// Whether a site describes the cluster that Slurm has. Mortise plans with the site's figures, so
// where they differ it would place or price jobs wrongly.
#pragma once

#include "slurmconf/findings.hpp"
#include "slurmconf/required_settings.hpp"

namespace mortise::slurmconf {

/// `found` is what `lines` of slurm.conf import as.
void compare(const RequiredSettings& required, const Site& found,
             const std::vector<ConfLine>& lines, Findings& findings);

/// With what `mortise discover` finds on the node.
void compare_hardware(const RequiredSettings& required, const std::string& node,
                      const ConfLine& settings, const Hardware& found, Findings& findings);

/// "2 sockets of 8 cores of 1 thread".
std::string processors_of(const Hardware& hardware);

} // namespace mortise::slurmconf
