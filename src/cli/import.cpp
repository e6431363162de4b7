#include "slurmconf/import.hpp"

#include "cli/conf_commands.hpp"
#include "cli/locate.hpp"
#include "pbs/import/import.hpp"
#include "site/device_blocks.hpp"
#include "site/site_file.hpp"
#include "slurm/client/controller.hpp"
#include "slurm/client/installation.hpp"
#include "slurm/client/live_conf.hpp"
#include "util/error.hpp"

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;

slurmconf::Import imported(const ImportOptions& options) {
    if (!options.torque.empty())
        return slurmconf::import_torque(options.torque);
    if (!options.pbs.empty())
        return pbs::import_listing(pbs::read_listing(options.pbs));
    if (options.live)
        return slurmconf::import_slurm(slurm::live_nodes_and_queues(controller()), {});
    const fs::path conf = local_slurm_conf(options.slurm_conf);
    return slurmconf::import_slurm(
        slurmconf::read_conf(conf),
        options.gres_conf.empty() ? slurmconf::read_conf_if_any(conf.parent_path() / "gres.conf")
                                  : slurmconf::read_conf(options.gres_conf),
        slurm::release().shares_nodes_by_default);
}

void print_list(std::string_view heading, const std::vector<std::string>& lines) {
    if (!lines.empty())
        fmt::print(stderr, "mortise: {}:\n  {}\n", heading, fmt::join(lines, "\n  "));
}

} // namespace

void import_command(const ImportOptions& options) {
    const auto [site, notes, maintenance] = without_maintenance(imported(options));
    const std::string text = format_site(site);
    parse_site(text, "the imported site"); // whose limits on names are narrower than Slurm's
    fmt::print("{}", text);
    if (std::ranges::any_of(site.groups, has_socket_with_several_devices, &NodeGroup::hardware))
        fmt::print("\n# {}\n", device_blocks_advice);
    print_list(options.torque.empty() && options.pbs.empty()
                   ? "not in the site file, and still in force where it stands"
                   : "not in the site file",
               notes.left_out());
    print_list("please check", notes.warnings());
}

} // namespace mortise::cli
