// The back of spank/mortise: each task's environment.
#include "blocks/block_plan.hpp"
#include "plugins/backs.hpp"
#include "plugins/plugin.hpp"
#include "site/site_file.hpp"
#include "site/visible_gpus.hpp"
#include "slurm/compat/gres.h"
#include "slurm/hooks/spank.hpp"
#include "slurmconf/autodetect.hpp"
#include "submit/task_layout.hpp"
#include "util/error.hpp"

using namespace mortise;

namespace {

/// Read before slurmstepd gives up root's rights, and before it binds tasks to GPUs.
struct Step {
    Site site;
    SlurmGpus gpus;
    std::optional<slurmconf::AutoDetect> autodetect; ///< empty where the order is of no concern
    GpuVariables variables;
};

std::optional<Step>& prepared_step() {
    static std::optional<Step> step;
    return step;
}

GpuVariables gpu_variables_in(const slurm::TaskEnvironment& environment) {
    GpuVariables variables;
    for (const char* name : gpu_variable_names)
        if (const auto value = environment.get(name))
            variables[name] = *value;
    return variables;
}

Step read_step(const slurm::TaskEnvironment& environment) {
    Step step{.site = load_site(slurm::find_site()), .variables = gpu_variables_in(environment)};
    const std::string files = slurm::take_text(compat_gpu_files());
    for (const std::string_view line : split(files, "\n")) {
        const auto own = split(line, ",");
        step.gpus.files.emplace_back(own.begin(), own.end());
    }
    if (files.empty())
        return step;
    step.gpus.confined = compat_gres_is_confined();
    // slurmd does not tell every step how it came by its GPUs.
    if (detection_matters(step.site, step.gpus))
        step.autodetect =
            slurmconf::read_autodetect(slurm::take_text(compat_conf_path("gres.conf")));
    return step;
}

void prepare_task(const slurm::TaskEnvironment& environment) {
    if (const auto layout = environment.get(layout_variable)) {
        EnvironmentEdits edits = decode_edits(*layout);
        edits[layout_variable] = std::nullopt; // the script's steps have layouts of their own
        environment.apply(edits);
    }
    if (!prepared_step())
        throw Error("this node cannot read the site file or gres.conf, so it cannot tell which "
                    "GPUs are the job's: see slurmd's log");
    Step& step = *prepared_step();
    const std::string node = environment.get("SLURMD_NODENAME").value_or("");
    step.gpus.detected = step.autodetect && step.autodetect->orders_gpus_of(node);
    environment.apply(
        select_gpus(step.site, node, step.gpus, step.variables, gpu_variables_in(environment)));
}

} // namespace

int mortise_check_blocks(const char* value) {
    return plugin::guarded([&] { parse_blocks(slurm::text_of(value)); });
}

int mortise_prepare_step(spank_t spank) {
    return plugin::guarded([&] { prepared_step() = read_step(slurm::TaskEnvironment(spank)); });
}

int mortise_prepare_task(spank_t spank) {
    return plugin::guarded([&] { prepare_task(slurm::TaskEnvironment(spank)); });
}
