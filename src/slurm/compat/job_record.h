// slurmctld's record of a job, by the names of the later releases.
#pragma once

#include <src/common/slurm_xlator.h>

#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
#include <src/slurmctld/slurmctld.h>

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0)
typedef struct job_details job_details_t;
#endif
