#include "slurm/compat/controller.h"

#include <src/common/slurm_xlator.h>

#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
#include <src/slurmctld/slurmctld.h>

bool compat_read_job(const void* record, struct compat_job* job) {
    const job_record_t* stored = record;
    // Slurm checks a plugin's version, but a site may have patched its own Slurm.
    if (stored == NULL || stored->magic != JOB_MAGIC || xsize((void*)stored) != sizeof *stored)
        return false;
    job->partitions = stored->partition; // part_ptr is only one of them
    job->admin_comment = stored->admin_comment;
    job->tres_per_job = stored->tres_per_job;
    job->tres_per_node = stored->tres_per_node;
    job->tres_per_task = stored->tres_per_task;
    job->owner = stored->user_id;
    job->waits = IS_JOB_PENDING(stored) && stored->details != NULL;
    if (stored->details != NULL) {
        job->excluded_nodes = stored->details->exc_nodes;
        job->tasks = stored->details->num_tasks;
        job->memory = stored->details->pn_min_memory;
    }
    return true;
}

void compat_set_admin_comment(void* record, const char* comment) {
    job_record_t* stored = record;
    xfree(stored->admin_comment);
    stored->admin_comment = xstrdup(comment);
}
