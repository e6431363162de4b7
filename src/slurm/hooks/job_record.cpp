#include "slurm/hooks/job_record.hpp"

#include "slurm/compat/controller.h"
#include "slurm/compat/private_api.hpp"
#include "util/error.hpp"

namespace mortise::slurm {

StoredJob read_job_record(const void* record) {
    compat_job job{};
    if (!compat_read_job(record, &job))
        throw Error("the job cannot be read, as Mortise was built for another slurmctld: ask an "
                    "administrator to build it with the source of this one");
    return {text_of(job.partitions), text_of(job.admin_comment)};
}

} // namespace mortise::slurm
