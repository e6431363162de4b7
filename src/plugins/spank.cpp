// spank/mortise: the --blocks option, and each task's environment.
#include "slurm/spank.hpp"
#include "adopt/terms.hpp"
#include "plugins/plugin.hpp"
#include "policy/blocks.hpp"
#include "policy/gpu_numbering.hpp"
#include "policy/task_layout.hpp"
#include "site/error.hpp"
#include "site/site_file.hpp"

using namespace mortise;

namespace {

std::optional<Site>& loaded_site() {
    static std::optional<Site> site;
    return site;
}

int check_blocks_option(int /*option*/, const char* value, int /*remote*/) {
    if (spank_context() == S_CTX_LOCAL && std::getenv("SLURM_JOB_ID") != nullptr)
        slurm_info("--blocks sizes a job, so this step ignores it: size a step with -n and -c");
    return plugin::guarded([&] { parse_blocks(slurm::text_of(value)); });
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

extern "C" {

extern const char plugin_name[] = "mortise";
extern const char plugin_type[] = "spank";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;
extern const std::uint32_t spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    // A failure in this hook would drain the node, so it waits for the task.
    if (spank_context() == S_CTX_REMOTE)
        plugin::guarded([&] { loaded_site() = in_force(load_site(slurm::find_site())); });
    if (spank_context() == S_CTX_SLURMD || spank_context() == S_CTX_JOB_SCRIPT)
        return SLURM_SUCCESS;
    return plugin::guarded([&] {
        slurm::add_option(spank,
                          {"mortise", "blocks", "N",
                           "Blocks (a socket with its memory and devices) on each node."},
                          check_blocks_option);
    });
}

/// Runs as the user, once Slurm has set its own variables.
int slurm_spank_task_init(spank_t spank, int count, char** arguments) {
    const bool confined = count > 0 && arguments[0] == adopt::confined_argument;
    return plugin::guarded([&] { prepare_task(slurm::TaskEnvironment(spank), confined); });
}
}
