// Whether Slurm could load Mortise's plugins on this host.
#pragma once

#include "slurmconf/findings.hpp"
#include "slurmconf/required_settings.hpp"

namespace mortise::cli {

inline constexpr const char* render_again =
    "run `mortise render`, and put its files and its diff in place on this host";

/// It reads only files, since libslurm ends the program on some of what this finds.
void check_plugins(const slurmconf::RequiredSettings& required, const std::filesystem::path& conf,
                   const slurmconf::ConfLine& settings, slurmconf::Findings& findings);

/// Whether libslurm can be set up, which it cannot if a folder of PluginDir is missing.
bool has_plugin_folders(const slurmconf::ConfLine& settings);

} // namespace mortise::cli
