#include "cli/locate.hpp"

#include "hardware/machine.hpp"
#include "sandbox/cluster.hpp"
#include "site/site_file.hpp"
#include "slurm/client/installation.hpp"
#include "slurm/common/site_search.hpp"
#include "slurmconf/render.hpp"
#include "util/error.hpp"

namespace mortise::cli {

namespace fs = std::filesystem;

namespace {

std::optional<fs::path> conf_of_private_cluster() try {
    const auto directory = sandbox::StateDirectory::usual();
    if (directory && sandbox::is_up(*directory))
        return directory->slurm_conf();
    return std::nullopt;
} catch (const fs::filesystem_error&) {
    return std::nullopt; // after su, HOME may be closed to the user
}

} // namespace

fs::path find_slurm_conf() {
    if (const char* file = std::getenv("SLURM_CONF"); file != nullptr && *file != '\0')
        return file;
    if (const auto conf = conf_of_private_cluster())
        return *conf;
    // A configless slurmd or sackd keeps a copy in /run.
    for (const fs::path& usual : {slurm::default_conf(), fs::path("/run/slurm/conf/slurm.conf")})
        if (fs::exists(usual))
            return usual;
    if (std::getenv("SLURM_CONF_SERVER") == nullptr)
        throw Error("no cluster: set SLURM_CONF or SLURM_CONF_SERVER, or start one with `mortise "
                    "up` or `mortise run`");
    return {};
}

fs::path local_slurm_conf(const fs::path& given) {
    fs::path conf = given.empty() ? find_slurm_conf() : given;
    if (conf.empty())
        throw Error("this host has no slurm.conf: run this on the controller");
    return conf;
}

const slurm::Controller& controller() {
    // Never destroyed, since libslurm may have taken itself down by then.
    static const auto* const instance = new slurm::Controller(find_slurm_conf());
    return *instance;
}

fs::path find_site_file() {
    if (const fs::path conf = find_slurm_conf(); conf.empty())
        controller(); // which fetches it
    else
        setenv("SLURM_CONF", conf.c_str(), 1);
    return slurm::find_site();
}

std::shared_ptr<const status::ClusterState> look_at_cluster() {
    const slurm::Controller& cluster = controller();
    const Site site = load_site(slurm::find_site());
    return std::make_shared<const status::ClusterState>(site, cluster.snapshot());
}

Site read_written_site(const fs::path& file, const fs::path& slurm_conf) {
    const auto read_slurm = [&] {
        const slurmconf::Import whole = read_own_cluster(slurm_conf, slurm::release()).imported;
        if (const auto guesses = whole.notes.warnings(); !guesses.empty())
            fmt::print(stderr, "mortise: please check what is taken from Slurm:\n  {}\n",
                       fmt::join(guesses, "\n  "));
        return as_slurms_site(whole);
    };
    return load_site(
        file, [](const fs::path& topology) { return discover({.topology = topology}).hardware; },
        slurm_conf.empty() ? SlurmReader() : read_slurm);
}

} // namespace mortise::cli
