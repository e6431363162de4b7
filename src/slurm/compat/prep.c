#include "slurm/compat/prep.h"

#include <slurm/slurm.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/prep.h>
#else
#include <src/common/prep.h>
#endif

bool compat_is_controller_prolog(int call) {
    return call == PREP_PROLOG_SLURMCTLD;
}
