#include "slurm/common/site_search.hpp"

#include "site/mortise_conf.hpp"
#include "slurm/compat/private_api.hpp"

#include <cstdlib>
#include <optional>

namespace mortise::slurm {
namespace {

namespace fs = std::filesystem;

fs::path among_slurms_files(const char* name) {
    return take_text(compat_conf_path(name));
}

} // namespace

fs::path find_site() {
    const fs::path mortise_conf = among_slurms_files(mortise_conf_name);
    return fs::exists(mortise_conf) ? mortise_conf : among_slurms_files(site_file_name);
}

fs::path default_conf() {
    const char* set = std::getenv("SLURM_CONF");
    const auto saved = set != nullptr ? std::optional<std::string>(set) : std::nullopt;
    unsetenv("SLURM_CONF");
    fs::path path = among_slurms_files("slurm.conf");
    if (saved)
        setenv("SLURM_CONF", saved->c_str(), 1);
    return path;
}

} // namespace mortise::slurm
