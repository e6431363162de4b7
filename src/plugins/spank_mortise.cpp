// spank/mortise: the --blocks option, and each task's environment.
#include "plugins/front.hpp"
#include "slurmconf/plugin_names.hpp"

using namespace mortise;

namespace {

constinit plugin::Back back(slurmconf::spank_mortise_impl);

int check_blocks_option(int /*option*/, const char* value, int /*remote*/) {
    if (plugin::is_step_of_existing_job())
        slurm_info("--blocks sizes a job, so this step ignores it: size a step with -n and -c");
    return MORTISE_CALL(back, mortise_check_blocks, value);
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
        MORTISE_CALL(back, mortise_prepare_step, spank);
    if (spank_context() == S_CTX_SLURMD || spank_context() == S_CTX_JOB_SCRIPT)
        return SLURM_SUCCESS;
    return plugin::add_option(spank,
                              {"blocks", "N",
                               "Blocks (a socket with its memory and devices) on each node.",
                               "SLURM_SPANK__SLURM_SPANK_OPTION_mortise_blocks"},
                              check_blocks_option);
}

/// Runs as the user, once Slurm has set its own variables.
int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    return MORTISE_CALL(back, mortise_prepare_task, spank);
}
}
