// The history that a cluster's own slurmdbd has.
#pragma once

#include "status/past_job.hpp"

#include <filesystem>

namespace mortise::simulate {

/// It asks from another process: each replay sets up libslurm for its own cluster, and 24.11
/// crashes if it has been set up before.
std::vector<status::PastJob> own_history(const std::filesystem::path& slurm_conf,
                                         status::Time since);

} // namespace mortise::simulate
