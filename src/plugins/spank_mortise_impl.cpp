// The back of spank/mortise: each task's environment and cores.
#include "blocks/block_plan.hpp"
#include "hardware/affinity.hpp"
#include "near/task_cores.hpp"
#include "plugins/backs.hpp"
#include "plugins/plugin.hpp"
#include "site/site_file.hpp"
#include "site/visible_gpus.hpp"
#include "slurm/compat/gres.h"
#include "slurm/hooks/spank.hpp"
#include "slurmconf/autodetect.hpp"
#include "submit/task_layout.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <unistd.h>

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

/// Behind a cgroup's fence every task counts its GPUs from 0, but the kernel tells which they are.
std::string gpus_of_task(const Hardware& hardware, const Step& step, const GpuVariables& task) {
    if (!step.gpus.confined)
        return listed_gpus(hardware, task);
    std::vector<unsigned> open = numbers_in(step.variables.at("SLURM_STEP_GPUS"));
    std::erase_if(open, [&](unsigned index) {
        return access(step.gpus.files.at(index).at(0).c_str(), R_OK) != 0;
    });
    return joined(open, ",");
}

void move_to_own_gpus(const slurm::TaskEnvironment& environment, const Step& step,
                      const NodeGroup* group) {
    const auto threads = environment.get(binds_ranks_variable);
    if (!threads || group == nullptr || !step.variables.contains("SLURM_STEP_GPUS"))
        return;
    Hardware hardware = group->hardware;
    const bool one_thread = *threads == "1";
    if (one_thread)
        hardware.threads_per_core = 1;
    const std::vector<unsigned> cores = numbers_in(environment.step_cores());
    const StepShare share{
        {cores.begin(), cores.end()},
        gpu_positions(hardware, step.gpus, step.variables.at("SLURM_STEP_GPUS")),
        parse_count(environment.get("SLURM_CPUS_PER_TASK").value_or("")).value_or(1)};
    const std::string own = gpus_of_task(hardware, step, gpu_variables_in(environment));
    if (const auto nearest =
            cores_for_task(hardware, share, gpu_positions(hardware, step.gpus, own));
        !nearest.empty())
        CoreMap(hardware.all_cores()).bind(nearest, one_thread);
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
    // A task that stays where Slurm put it is slower, but right.
    plugin::guarded([&] { move_to_own_gpus(environment, step, step.site.find_group(node)); });
    environment.apply({{binds_ranks_variable, std::nullopt}});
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
