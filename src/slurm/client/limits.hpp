// slurmctld's own copy of the QOSes and associations. Both are empty on a cluster without slurmdbd.
#pragma once

#include "status/limits.hpp"

#include <map>

namespace mortise::slurm {

/// By name.
std::map<std::string, std::uint32_t> qos_priorities();

status::Limits limits_on(const std::string& user);

} // namespace mortise::slurm
