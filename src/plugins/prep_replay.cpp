// prep/replay: tells `mortise simulate` which jobs have started or ended, so that it need not list
// them all. It changes nothing.
#include "simulate/replay/shared_clock.hpp"
#include "slurm/compat/prep.h"

#include <fcntl.h>
#include <slurm/slurm.h>

#include <cstdlib>

namespace {

int note(const void* job) {
    const char* name = std::getenv(mortise::simulate::journal_variable);
    const int journal = open(name != nullptr ? name : "", O_WRONLY | O_APPEND | O_CLOEXEC);
    const std::uint32_t id = compat_id_of(job);
    const bool is_noted = write(journal, &id, sizeof id) > 0;
    close(journal);
    return is_noted ? SLURM_SUCCESS : SLURM_ERROR;
}

} // namespace

extern "C" {

extern const char plugin_name[] = "Mortise replay journal";
extern const char plugin_type[] = "prep/replay";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

void prep_p_required(int call, bool* is_required) {
    *is_required = compat_is_controller_prolog(call);
}

int prep_p_prolog_slurmctld(void* job, bool* /*takes_time*/) {
    return note(job);
}

int prep_p_epilog_slurmctld(void* job, bool* /*takes_time*/) {
    return note(job);
}

void prep_p_register_callbacks(void* /*callbacks*/) {}

int prep_p_prolog(void* /*job*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}

int prep_p_epilog(void* /*job*/, void* /*credential*/) {
    return SLURM_SUCCESS;
}
}
