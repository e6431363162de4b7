#pragma once

#include "slurmconf/required_settings.hpp"

namespace mortise::slurm {

/// The Slurm that Mortise was built for, and where that keeps its daemons.
slurmconf::Release release();
std::filesystem::path daemon_folder();

/// A cgroup.conf under which Slurm leaves the machine's cgroups alone.
std::string render_without_cgroups();

} // namespace mortise::slurm
