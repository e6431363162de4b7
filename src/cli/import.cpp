#include "adopt/import.hpp"

#include "cli/adopt_commands.hpp"
#include "cli/locate.hpp"
#include "site/error.hpp"
#include "site/site_file.hpp"
#include "slurm/controller.hpp"
#include "slurm/live_conf.hpp"

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;

adopt::Import imported(const ImportOptions& options) {
    if (!options.torque.empty())
        return adopt::import_torque(options.torque);
    if (options.live)
        return adopt::import_slurm(slurm::live_nodes_and_queues(controller()), {});
    const fs::path conf = local_slurm_conf(options.slurm_conf);
    const fs::path gres = options.gres_conf.empty() ? fs::path(conf).replace_filename("gres.conf")
                                                    : options.gres_conf;
    const bool has_gres = !options.gres_conf.empty() || fs::exists(gres);
    return adopt::import_slurm(adopt::read_conf(conf),
                               has_gres ? adopt::read_conf(gres) : std::vector<adopt::ConfLine>{});
}

void print_list(std::string_view heading, const std::vector<std::string>& lines) {
    if (!lines.empty())
        fmt::print(stderr, "mortise: {}:\n  {}\n", heading, fmt::join(lines, "\n  "));
}

} // namespace

void import_command(const ImportOptions& options) {
    const auto [site, remarks] = imported(options);
    const std::string text = format_site(site);
    parse_site(text, "the imported site"); // whose limits on names are narrower than Slurm's
    fmt::print("{}", text);
    print_list(options.torque.empty() ? "not in the site file, and still in force where it stands"
                                      : "not in the site file",
               remarks.left_out());
    print_list("please check", remarks.warnings());
}

} // namespace mortise::cli
