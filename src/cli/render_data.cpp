// `mortise render --json`, for a configuration manager.
#include "cli/conf_commands.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "os/process.hpp"
#include "os/text_file.hpp"
#include "site/mortise_conf.hpp"
#include "slurm/client/installation.hpp"
#include "slurmconf/render.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;

Json settings_as_json(const slurmconf::Wanted& wanted) {
    Json settings = Json::object();
    for (const auto& [key, value] : wanted)
        settings[key] = value;
    return settings;
}

Json lines_as_json(const std::vector<std::pair<std::string, slurmconf::Wanted>>& lines) {
    Json by_name = Json::object();
    for (const auto& [name, wanted] : lines)
        by_name[name] = settings_as_json(wanted);
    return by_name;
}

Json files_as_json(const slurmconf::Rendering& rendering, const slurmconf::Places& places) {
    const fs::path folder = fs::weakly_canonical(places.slurm_conf.parent_path());
    Json files{{mortise_conf_name, rendering.mortise_conf}};
    if (!rendering.health_script.empty())
        files[slurmconf::health_script_name] = rendering.health_script;
    for (const slurmconf::Revision& revision : rendering.revisions) {
        const fs::path name = revision.file.lexically_relative(folder);
        if (*name.begin() == "..")
            throw Error(
                "{} must change, but is not in {}: put it there, and name it by a relative path",
                revision.file.string(), folder.string());
        if (const fs::path live = places.deployed_conf.parent_path() / name;
            !fs::exists(revision.file) && fs::exists(live) &&
            !read_file(live).starts_with(render_signature))
            throw Error("{} would be replaced, and its lines lost: put a copy of it in {}",
                        live.string(), folder.string());
        files[name.string()] = revision.after;
    }
    return files;
}

} // namespace

slurmconf::Places places_for(const RenderOptions& options) {
    const fs::path conf = fs::absolute(local_slurm_conf(options.slurm_conf)).lexically_normal();
    const fs::path deployed =
        options.destination.empty()
            ? conf
            : fs::absolute(options.destination / conf.filename()).lexically_normal();
    return {conf, plain_path(library_folder().string()), deployed == slurm::default_conf(),
            deployed, options.json};
}

int render_data_command(const RenderOptions& options) {
    const slurmconf::Places places = places_for(options);
    slurmconf::Rendering rendering;
    Json data;
    if (options.remove) {
        rendering.disruption =
            disruption_between(slurmconf::read_conf(places.deployed_conf),
                               slurmconf::read_conf(places.slurm_conf), slurm::release());
        data = {{"files", Json::object()}};
    } else {
        const Site site = read_written_site(options.site, places.slurm_conf);
        rendering = slurmconf::render(site, slurm::release(), places);
        print_findings(stderr, rendering.findings);
        if (rendering.findings.has_fault())
            return 1;
        data = {{"cluster", settings_as_json(rendering.of_cluster)},
                {"nodes", lines_as_json(rendering.of_nodes)},
                {"partitions", lines_as_json(rendering.of_queues)},
                {"files", files_as_json(rendering, places)},
                {"needs_daemon", site.needs_daemon()}};
    }
    data.update({{"loses_all_jobs", rendering.disruption.loses_all_jobs},
                 {"reshaped_nodes", rendering.disruption.reshaped_nodes},
                 {"notes", rendering.notes}});
    print_json(data);
    return 0;
}

} // namespace mortise::cli
