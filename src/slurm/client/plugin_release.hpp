#pragma once

#include <filesystem>
#include <string>

namespace mortise::slurm {

/// The Slurm release that a plugin was built for, as "22.05.8". It reads the file and runs none of
/// it.
std::string release_of_plugin(const std::filesystem::path& file);

} // namespace mortise::slurm
