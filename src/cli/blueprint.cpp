#include "cli/blueprint.hpp"

#include "cli/conf_commands.hpp"
#include "cli/locate.hpp"
#include "os/text_file.hpp"
#include "site/device_blocks.hpp"
#include "slurm/client/installation.hpp"
#include "slurmconf/rehearsal.hpp"
#include "slurmconf/render.hpp"
#include "slurmconf/setting_check.hpp"
#include "util/strings.hpp"

namespace mortise::cli {
namespace {

sandbox::Blueprint rehearsal_for(const ClusterOptions& options, slurmconf::Extent extent) {
    const slurmconf::Release release = slurm::release();
    const slurmconf::OwnCluster real = read_own_cluster(options.slurm_conf, release);
    const Site site = options.site.empty() ? without_maintenance(real.imported).site
                                           : read_written_site(options.site, options.slurm_conf);
    slurmconf::Findings findings;
    const slurmconf::RequiredSettings required(site, release);
    slurmconf::SettingCheck(required, findings).of_files(options.slurm_conf, real.lines);
    print_findings(stderr, findings);
    const slurmconf::Rehearsal rehearsal =
        rehearsal_of(site, real.imported.site, real.lines, release.number, extent);
    if (!rehearsal.left_out.empty())
        fmt::print(stderr, "mortise: not taken from {}: {}\n", options.slurm_conf.string(),
                   joined(rehearsal.left_out, ", "));
    return {.site = rehearsal.site, .rehearsed = rehearsal.settings};
}

} // namespace

std::optional<sandbox::Blueprint> blueprint_of(const ClusterOptions& options,
                                               slurmconf::Extent extent) {
    if (options.site.empty() && options.slurm_conf.empty())
        return std::nullopt;
    sandbox::Blueprint blueprint = options.slurm_conf.empty()
                                       ? sandbox::Blueprint{read_written_site(options.site)}
                                       : rehearsal_for(options, extent);
    for (const std::string& note : cores_left_over(blueprint.site))
        fmt::print(stderr, "mortise: {}\n", note);
    if (std::filesystem::is_regular_file(options.site)) // a pipe can be read only once
        blueprint.site_text = read_file(options.site);
    return blueprint;
}

} // namespace mortise::cli
