#include "slurm/client/installation.hpp"

#include "slurm/compat/release.hpp"

#include <fmt/format.h>

namespace mortise::slurm {

slurmconf::Release release() {
    return {quirks, shares_nodes_by_default, fetches_included_files, MORTISE_SLURM_PLUGIN_FOLDER,
            SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) * 100 +
                SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER)};
}

std::filesystem::path daemon_folder() {
    return MORTISE_SLURM_DAEMON_FOLDER;
}

std::string render_without_cgroups() {
    return fmt::format("CgroupPlugin={}\n", inert_cgroup_plugin);
}

} // namespace mortise::slurm
