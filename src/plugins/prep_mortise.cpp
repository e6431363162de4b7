// prep/mortise: has each job checked against its budgets, once slurmctld knows what it got. slurmd
// loads it too, so it is a front, and its back is job_submit/mortise.
#include "plugins/front.hpp"
#include "slurm/compat/prep.h"
#include "slurmconf/plugin_names.hpp"

namespace {

constinit mortise::plugin::Back back(mortise::slurmconf::job_submit_plugin);

} // namespace

extern "C" {

extern const char plugin_name[] = "Mortise launch check";
extern const char plugin_type[] = "prep/mortise";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

void prep_p_required(int call, bool* is_required) {
    *is_required = compat_is_controller_prolog(call);
}

int prep_p_prolog_slurmctld(void* job, bool* takes_time) {
    return MORTISE_CALL(back, mortise_check_launch, job, takes_time);
}

void prep_p_register_callbacks(void* /*callbacks*/) {}

int prep_p_epilog_slurmctld(void* /*job*/, bool* /*takes_time*/) {
    return SLURM_SUCCESS;
}

int prep_p_prolog(void* /*job*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}

int prep_p_epilog(void* /*job*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}
}
