#include "slurm/compat/prep.h"

#include "slurm/compat/job_record.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/prep.h>
#else
#include <src/common/prep.h>
#endif

bool compat_is_controller_prolog(int call) {
    return call == PREP_PROLOG_SLURMCTLD;
}

uint32_t compat_id_of(const void* job) {
    return ((const job_record_t*)job)->job_id;
}
