// The back of spank/mortise: each task's environment.
#include "blocks/block_plan.hpp"
#include "plugins/backs.hpp"
#include "plugins/plugin.hpp"
#include "site/gpu_numbering.hpp"
#include "site/site_file.hpp"
#include "slurm/hooks/spank.hpp"
#include "slurmconf/plugin_names.hpp"
#include "submit/task_layout.hpp"
#include "util/error.hpp"

using namespace mortise;

namespace {

std::optional<Site>& loaded_site() {
    static std::optional<Site> site;
    return site;
}

/// `confined`: cgroups hide the other GPUs, and Slurm numbers the rest from 0 as a runtime does.
void select_gpus(const slurm::TaskEnvironment& environment, const Site& site, bool confined) {
    const std::string node = environment.get("SLURMD_NODENAME").value_or("");
    const NodeGroup* group = site.find_group(node);
    if (confined || group == nullptr || group->hardware.gpus.empty())
        return;
    const Hardware& hardware = group->hardware;
    if (const auto indices = environment.get(visibility_variable(hardware.gpus.front().vendor)))
        environment.apply(show_gpus(hardware, *indices));
    else if (site.share_of(node) == Share::blocks)
        environment.apply(hide_gpus(hardware));
}

void prepare_task(const slurm::TaskEnvironment& environment, bool confined) {
    if (const auto layout = environment.get(layout_variable)) {
        EnvironmentEdits edits = decode_edits(*layout);
        edits[layout_variable] = std::nullopt; // the script's steps have layouts of their own
        environment.apply(edits);
    }
    if (!loaded_site())
        throw Error("this node cannot read the site file, so it cannot tell which GPUs are the "
                    "job's: see slurmd's log");
    select_gpus(environment, *loaded_site(), confined);
}

} // namespace

int mortise_check_blocks(const char* value) {
    return plugin::guarded([&] { parse_blocks(slurm::text_of(value)); });
}

int mortise_read_site() {
    return plugin::guarded([&] { loaded_site() = in_force(load_site(slurm::find_site())); });
}

int mortise_prepare_task(spank_t spank, int count, char** arguments) {
    const bool confined = count > 0 && arguments[0] == slurmconf::confined_argument;
    return plugin::guarded([&] { prepare_task(slurm::TaskEnvironment(spank), confined); });
}
