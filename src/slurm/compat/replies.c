#include "slurm/compat/library.h"

#include <src/common/slurm_xlator.h>

#include <src/common/job_resources.h>
#include <src/common/slurm_protocol_defs.h>
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#include <src/common/job_state_reason.h>
#endif

const char* compat_job_state_name(uint32_t state) {
    return job_state_string(state);
}

const char* compat_job_reason_name(uint32_t reason) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
    return job_state_reason_string(reason);
#else
    return job_reason_string(reason);
#endif
}

const bitstr_t* compat_job_cores(const job_info_t* job) {
    return job->job_resrcs != NULL ? job->job_resrcs->core_bitmap : NULL;
}

void compat_free_statistics(stats_info_response_msg_t* reply) {
    slurm_free_stats_response_msg(reply);
}

void compat_free_description(job_desc_msg_t* job) {
    slurm_free_job_desc_msg(job);
}
