#include "slurm/hooks/job_record.hpp"

#include "slurm/common/job_fields.hpp"
#include "slurm/compat/controller.h"
#include "slurm/hooks/partitions.hpp"
#include "util/error.hpp"

namespace mortise::slurm {

StoredJob read_job_record(const void* record) {
    compat_job job{};
    if (!compat_read_job(record, &job))
        throw Error("the job cannot be read, as Mortise was built for another slurmctld: ask an "
                    "administrator to build it with the source of this one");
    return {.queues = text_of(job.partitions),
            .settings = live_settings(text_of(job.partitions)),
            .admin_comment = text_of(job.admin_comment),
            .excluded_nodes = text_of(job.excluded_nodes),
            .tres_per_job = text_of(job.tres_per_job),
            .tres_per_node = text_of(job.tres_per_node),
            .tres_per_task = text_of(job.tres_per_task),
            .tasks = job.tasks,
            .memory = memory_amount(job.memory),
            .owner = job.owner,
            .waits = job.waits};
}

void set_admin_comment(void* record, const std::string& comment) {
    compat_set_admin_comment(record, comment.c_str());
}

} // namespace mortise::slurm
