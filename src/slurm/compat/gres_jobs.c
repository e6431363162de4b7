#include "slurm/compat/gres.h"

#include <src/common/slurm_xlator.h>

#include <src/common/bitstring.h>
#include <src/common/xmalloc.h>
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/gres.h>
#else
#include <src/common/gres.h>
#endif
#include <errno.h>

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0)
typedef gres_epilog_info_t gres_prep_t;
#endif

void* compat_gres_build_prep(const void* job_gres) {
    const gres_job_state_t* job = job_gres;
    bitstr_t** by_node = xcalloc(job->node_cnt, sizeof *by_node);
    for (uint32_t node = 0; job->gres_bit_alloc != NULL && node < job->node_cnt; ++node)
        by_node[node] = job->gres_bit_alloc[node] ? bit_copy(job->gres_bit_alloc[node]) : NULL;
    gres_prep_t* prep = xmalloc(sizeof *prep);
    *prep = (gres_prep_t){.node_cnt = job->node_cnt, .gres_bit_alloc = by_node};
    return prep;
}

const bitstr_t* compat_gres_prep_devices(const void* prep, int node_index) {
    const gres_prep_t* record = prep;
    if (record == NULL || record->gres_bit_alloc == NULL || node_index < 0 ||
        (uint32_t)node_index >= record->node_cnt)
        return NULL;
    return record->gres_bit_alloc[node_index];
}

// Before 24.11, Slurm loads no GRES plugin without these two hooks. Its own have no answer either.
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(24, 11, 0)
#define UNUSED __attribute__((unused))

int gres_p_get_job_info(UNUSED gres_job_state_t* job, UNUSED uint32_t node,
                        UNUSED enum gres_job_data_type kind, UNUSED void* answer) {
    return EINVAL;
}

int gres_p_get_step_info(UNUSED gres_step_state_t* step, UNUSED uint32_t node,
                         UNUSED enum gres_step_data_type kind, UNUSED void* answer) {
    return EINVAL;
}
#endif
