// plugstack.conf, which lists the SPANK plugins.
#pragma once

#include "slurmconf/conf_file.hpp"

namespace mortise::slurmconf {

/// `settings` are those of `slurm_conf`.
std::filesystem::path plugstack_of(const std::filesystem::path& slurm_conf,
                                   const ConfLine& settings);

/// By file name, each as it is written there or in a file that is included.
std::map<std::string, std::filesystem::path> spank_plugins_in(const std::filesystem::path& file,
                                                              const TextSource& source);

} // namespace mortise::slurmconf
