// cli_filter/mortise: keeps srun from sizing a step by what Mortise added to its job: whole blocks,
// or counters. SPANK cannot do this, because it sees no option but its own.
#include "plugins/front.hpp"
#include "slurm/compat/options.h"
#include "slurmconf/plugin_names.hpp"

#include <algorithm>
#include <cerrno>

namespace {

constinit mortise::plugin::Back back(mortise::slurmconf::cli_filter_impl);

/// The one step of a new job is right as it is, unless it counts by devices or by CPUs.
bool needs_filter(void* options) {
    constexpr std::array causes{"jobid",         "cpus-per-task",  "gres",
                                "gpus",          "gpus-per-node",  "gpus-per-socket",
                                "gpus-per-task", "ntasks-per-gpu", "ntasks-per-tres",
                                "tres-per-task"};
    return std::getenv("SLURM_JOB_ID") != nullptr ||
           std::ranges::any_of(
               causes, [&](const char* name) { return compat_option_is_set(options, name); });
}

} // namespace

extern "C" {

extern const char plugin_name[] = "Mortise srun filter";
extern const char plugin_type[] = "cli_filter/mortise";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int cli_filter_p_setup_defaults(void* /*options*/, bool /*early*/) {
    return SLURM_SUCCESS;
}

int cli_filter_p_pre_submit(void* options, int component) {
    if (std::strcmp(program_invocation_short_name, "srun") == 0)
        return needs_filter(options) ? MORTISE_CALL(back, mortise_filter_srun, options, component)
                                     : SLURM_SUCCESS;
    // Block jobs count memory by the node and others by the CPU. A job that inherited the one
    // variable from its parent and got the other from Slurm could not run srun.
    unsetenv("SLURM_MEM_PER_NODE");
    unsetenv("SLURM_MEM_PER_CPU");
    if (component == 0 && std::strcmp(program_invocation_short_name, "salloc") == 0)
        return MORTISE_CALL(back, mortise_watch_salloc);
    return SLURM_SUCCESS;
}

int cli_filter_p_post_submit(int /*component*/, std::uint32_t /*job*/, std::uint32_t /*step*/) {
    return SLURM_SUCCESS;
}
}
