#include "cli/locate.hpp"

#include "sandbox/cluster.hpp"
#include "site/error.hpp"
#include "slurm/config.hpp"

namespace mortise::cli {

std::filesystem::path find_slurm_conf() {
    if (const char* file = std::getenv("SLURM_CONF"); file != nullptr && *file != '\0')
        return file;
    const auto directory = sandbox::StateDirectory::usual();
    if (!sandbox::is_up(directory))
        throw Error("no cluster: set SLURM_CONF, or start one with `mortise up` or `mortise run`");
    return directory.slurm_conf();
}

std::filesystem::path find_site_file() {
    return find_slurm_conf().replace_filename(slurm::site_file_name);
}

} // namespace mortise::cli
