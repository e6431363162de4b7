// Whether the controller runs with what a site needs.
#pragma once

#include "slurmconf/findings.hpp"
#include "slurmconf/required_settings.hpp"

namespace mortise::slurmconf {

/// `live` are the lines that would declare the controller's settings, nodes and partitions.
void check_live(const RequiredSettings& required, const std::vector<ConfLine>& live,
                Findings& findings);

} // namespace mortise::slurmconf
