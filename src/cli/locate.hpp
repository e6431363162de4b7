#pragma once

#include <filesystem>

namespace mortise::cli {

/// The slurm.conf of SLURM_CONF, or else of the cluster that `mortise up` started.
std::filesystem::path find_slurm_conf();

/// The site file beside it.
std::filesystem::path find_site_file();

} // namespace mortise::cli
