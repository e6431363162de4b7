#include "slurm/compat/controller.h"

#include <src/common/slurm_xlator.h>

#include <src/common/xmalloc.h>
#include <src/slurmctld/slurmctld.h>

bool compat_read_job(const void* record, struct compat_job* job) {
    const job_record_t* stored = record;
    // Slurm checks a plugin's version, but a site may have patched its own Slurm.
    if (stored == NULL || stored->magic != JOB_MAGIC || xsize((void*)stored) != sizeof *stored)
        return false;
    job->partitions = stored->partition; // part_ptr is only one of them
    job->admin_comment = stored->admin_comment;
    return true;
}
