// Where plugins and commands find the site: wherever Slurm found its own configuration.
#pragma once

#include <filesystem>

namespace mortise::slurm {

/// The private cluster's site file. An adopted cluster has its site in mortise.conf.
inline constexpr const char* site_file_name = "mortise.toml";

/// The file that holds the site. Where the configuration is fetched, it lasts as long as libslurm
/// is set up. It may be missing.
std::filesystem::path find_site();

/// Where Slurm looks for slurm.conf if SLURM_CONF is not set.
std::filesystem::path default_conf();

} // namespace mortise::slurm
