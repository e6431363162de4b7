// An update through Slurm cannot set all that a plan does, and may stop halfway. So a waiting job's
// size is made as a submission would make it, and then put into its record whole.
#include "slurm/compat/controller.h"
#include "slurm/compat/job_record.h"

#include <src/common/assoc_mgr.h>
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#include <src/stepmgr/gres_stepmgr.h>
#define count_gres gres_stepmgr_set_job_tres_cnt
#else
#include <src/slurmctld/gres_ctld.h>
#define count_gres gres_ctld_set_job_tres_cnt
#endif

#include <string.h>

/// Of these records it uses only the fields that compat_swap_size names.
struct compat_size {
    job_record_t job;
    job_details_t details;
};

static const uint64_t size_flags = JOB_NTASKS_SET | JOB_CPUS_SET | JOB_MEM_SET | GRES_ENFORCE_BIND |
                                   GRES_DISABLE_BIND | SPREAD_JOB;
static const uint16_t one_task_per_core = 256; // whose name has changed

static void describe_cores(const multi_core_data_t* cores, job_desc_msg_t* job) {
    job->sockets_per_node = cores->sockets_per_node;
    job->cores_per_socket = cores->cores_per_socket;
    job->threads_per_core = cores->threads_per_core;
    job->ntasks_per_socket = cores->ntasks_per_socket;
    if ((slurm_conf.select_type_param & one_task_per_core) == 0 || cores->ntasks_per_core != 1)
        job->ntasks_per_core = cores->ntasks_per_core;
    job->plane_size = cores->plane_size;
}

static void describe_counts(const job_details_t* details, uint64_t flags, job_desc_msg_t* job) {
    job->min_nodes = details->min_nodes;
    job->max_nodes = details->max_nodes;
    job->min_cpus = details->orig_min_cpus;
    job->pn_min_cpus = (uint16_t)details->orig_pn_min_cpus;
    job->cpus_per_task = (flags & JOB_CPUS_SET) != 0 || details->orig_cpus_per_task != 1
                             ? details->orig_cpus_per_task
                             : NO_VAL16;
    job->num_tasks = (flags & JOB_NTASKS_SET) != 0 || details->num_tasks > details->min_nodes
                         ? details->num_tasks
                         : NO_VAL;
    job->pn_min_memory = (flags & JOB_MEM_SET) != 0 ? details->orig_pn_min_memory : NO_VAL64;
    job->ntasks_per_node = details->ntasks_per_node;
    job->ntasks_per_tres = details->ntasks_per_tres;
    job->overcommit = details->overcommit;
}

job_desc_msg_t* compat_describe_job(const void* record) {
    const job_record_t* stored = record;
    const job_details_t* details = stored->details;
    job_desc_msg_t* job = xmalloc(sizeof *job);
    slurm_init_job_desc_msg(job);
    describe_counts(details, stored->bit_flags, job);
    if (details->mc_ptr != NULL)
        describe_cores(details->mc_ptr, job);
    job->bitflags = stored->bit_flags;
    job->task_dist = details->task_dist;
    job->shared = (details->whole_node & WHOLE_NODE_REQUIRED) != 0 ? JOB_SHARED_NONE : NO_VAL16;
    job->core_spec = details->core_spec;
    job->reboot = stored->reboot;
    job->het_job_offset = stored->het_job_id != 0 ? stored->het_job_offset : NO_VAL;

    job->req_nodes = xstrdup(details->req_nodes);
    job->exc_nodes = xstrdup(details->exc_nodes);
    job->features = xstrdup(details->features);
    job->prefer = xstrdup(details->prefer);
    job->tres_per_job = xstrdup(stored->tres_per_job);
    job->tres_per_node = xstrdup(stored->tres_per_node);
    job->tres_per_socket = xstrdup(stored->tres_per_socket);
    job->tres_per_task = xstrdup(stored->tres_per_task);
    job->cpus_per_tres = xstrdup(stored->cpus_per_tres);
    job->mem_per_tres = xstrdup(stored->mem_per_tres);
    job->spank_job_env = xcalloc(stored->spank_job_env_size + 1, sizeof(char*));
    for (; job->spank_job_env_size < stored->spank_job_env_size; ++job->spank_job_env_size)
        job->spank_job_env[job->spank_job_env_size] =
            xstrdup(stored->spank_job_env[job->spank_job_env_size]);
    if (stored->batch_flag != 0)
        job->environment = xcalloc(1, sizeof(char*));
    return job;
}

/// It also derives the counts that the devices imply.
static int parse_gres(job_desc_msg_t* job, job_record_t* made) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
    gres_job_state_validate_t request = {.cpus_per_tres = job->cpus_per_tres,
                                         .mem_per_tres = job->mem_per_tres,
                                         .tres_per_job = job->tres_per_job,
                                         .tres_per_node = job->tres_per_node,
                                         .tres_per_socket = job->tres_per_socket,
                                         .tres_per_task = job->tres_per_task,
                                         .cpus_per_task = &job->cpus_per_task,
                                         .max_nodes = &job->max_nodes,
                                         .min_cpus = &job->min_cpus,
                                         .min_nodes = &job->min_nodes,
                                         .ntasks_per_node = &job->ntasks_per_node,
                                         .ntasks_per_socket = &job->ntasks_per_socket,
                                         .ntasks_per_tres = &job->ntasks_per_tres,
                                         .num_tasks = &job->num_tasks,
                                         .sockets_per_node = &job->sockets_per_node,
                                         .gres_list = &made->gres_list_req};
    return gres_job_state_validate(&request);
#else
    return gres_job_state_validate(
        job->cpus_per_tres, NULL, job->tres_per_job, job->tres_per_node, job->tres_per_socket,
        job->tres_per_task, job->mem_per_tres, &job->num_tasks, &job->min_nodes, &job->max_nodes,
        &job->ntasks_per_node, &job->ntasks_per_socket, &job->sockets_per_node, &job->cpus_per_task,
        &job->ntasks_per_tres, &made->gres_list_req);
#endif
}

static uint16_t given_or(uint16_t count, uint16_t otherwise) {
    return count != NO_VAL16 ? count : otherwise;
}

static multi_core_data_t* make_cores(const job_desc_msg_t* job) {
    multi_core_data_t* cores = xmalloc(sizeof *cores);
    cores->sockets_per_node = job->sockets_per_node;
    cores->cores_per_socket = job->cores_per_socket;
    cores->threads_per_core = job->threads_per_core;
    cores->ntasks_per_socket = given_or(job->ntasks_per_socket, INFINITE16);
    cores->ntasks_per_core =
        given_or(job->ntasks_per_core,
                 (slurm_conf.select_type_param & one_task_per_core) != 0 ? 1 : INFINITE16);
    cores->plane_size = given_or(job->plane_size, 0);
    return cores;
}

static void make_details(const job_desc_msg_t* job, job_details_t* details) {
    details->min_nodes = job->min_nodes;
    details->max_nodes = job->max_nodes != NO_VAL ? job->max_nodes : 0;
    details->min_cpus = details->orig_min_cpus = job->min_cpus;
    details->max_cpus = details->orig_max_cpus = job->max_cpus;
    details->num_tasks = job->num_tasks != NO_VAL ? job->num_tasks : 0;
    details->ntasks_per_node = given_or(job->ntasks_per_node, 0);
    details->ntasks_per_tres = given_or(job->ntasks_per_tres, 0);
    details->cpus_per_task = given_or(job->cpus_per_task, 1);
    details->orig_cpus_per_task = job->cpus_per_task;
    details->overcommit = job->overcommit != NO_VAL8 ? job->overcommit : 0;
    const uint32_t tasks =
        details->overcommit == 0 && details->num_tasks > 1 ? MAX(details->ntasks_per_node, 1) : 1;
    details->pn_min_cpus = details->orig_pn_min_cpus =
        MAX(given_or(job->pn_min_cpus, 1), tasks * details->cpus_per_task);
    details->pn_min_memory = details->orig_pn_min_memory = job->pn_min_memory;
    details->task_dist = job->task_dist;
    details->mc_ptr = make_cores(job);
}

/// --oversubscribe and the other kinds of --exclusive stay as they are.
static void make_sharing(const job_details_t* stored, const job_desc_msg_t* job,
                         job_details_t* details) {
    const bool is_whole = job->shared == JOB_SHARED_NONE;
    details->share_res = stored->share_res;
    details->whole_node = stored->whole_node;
    if (is_whole == ((stored->whole_node & WHOLE_NODE_REQUIRED) != 0))
        return;
    details->share_res = is_whole ? 0 : NO_VAL8;
    details->whole_node = is_whole ? WHOLE_NODE_REQUIRED : 0;
}

/// What limits and priorities go by.
static void count_tres(const job_record_t* stored, const job_desc_msg_t* job, job_record_t* made) {
    uint64_t* counts = made->tres_req_cnt = xcalloc((size_t)slurmctld_tres_cnt, sizeof *counts);
    memcpy(counts, stored->tres_req_cnt, xsize(counts));
    gres_clear_tres_cnt(counts, false);
    count_gres(made->gres_list_req, job->min_nodes, counts, false);
    counts[TRES_ARRAY_NODE] = job->min_nodes;
    counts[TRES_ARRAY_CPU] = job->min_cpus;
    if (stored->part_ptr == NULL)
        return;
    counts[TRES_ARRAY_MEM] =
        job_get_tres_mem(NULL, job->pn_min_memory, job->min_cpus, job->min_nodes, stored->part_ptr,
                         made->gres_list_req, (made->bit_flags & JOB_MEM_SET) != 0,
                         job->sockets_per_node, job->num_tasks);
    counts[TRES_ARRAY_BILLING] = (uint64_t)assoc_mgr_tres_weighted(
        counts, stored->part_ptr->billing_weights, slurm_conf.priority_flags, false);
}

struct compat_size* compat_make_size(const void* record, job_desc_msg_t* job) {
    const job_record_t* stored = record;
    struct compat_size* size = xmalloc(sizeof *size);
    job_record_t* made = &size->job;

    made->bit_flags = job->bitflags | JOB_MEM_SET;
    if (job->pn_min_memory == NO_VAL64) { // Slurm looks up the default at each attempt
        made->bit_flags &= ~JOB_MEM_SET;
        job->pn_min_memory = slurm_conf.def_mem_per_cpu;
    }
    if (job->min_nodes == NO_VAL)
        job->min_nodes = 1;
    if (job->num_tasks == NO_VAL && job->ntasks_per_node != NO_VAL16)
        job->num_tasks = job->ntasks_per_node * job->min_nodes;
    if (job->num_tasks != NO_VAL && job->overcommit == NO_VAL8 && job->num_tasks > job->min_cpus)
        job->min_cpus = job->num_tasks * given_or(job->cpus_per_task, 1);
    if (parse_gres(job, made) != SLURM_SUCCESS) {
        compat_free_size(size);
        return NULL;
    }
    made->tres_per_job = xstrdup(job->tres_per_job);
    made->tres_per_node = xstrdup(job->tres_per_node);
    made->tres_per_socket = xstrdup(job->tres_per_socket);
    made->tres_per_task = xstrdup(job->tres_per_task);
    made->cpus_per_tres = xstrdup(job->cpus_per_tres);
    made->mem_per_tres = xstrdup(job->mem_per_tres);
    make_details(job, &size->details);
    make_sharing(stored->details, job, &size->details);
    count_tres(stored, job, made);
    return size;
}

#define EXCHANGE(left, right, field)                                                               \
    do {                                                                                           \
        __typeof__((left)->field) const kept = (left)->field;                                      \
        (left)->field = (right)->field;                                                            \
        (right)->field = kept;                                                                     \
    } while (0)

static void swap_details(job_details_t* stored, job_details_t* other) {
    EXCHANGE(stored, other, min_nodes);
    EXCHANGE(stored, other, max_nodes);
    EXCHANGE(stored, other, min_cpus);
    EXCHANGE(stored, other, orig_min_cpus);
    EXCHANGE(stored, other, max_cpus);
    EXCHANGE(stored, other, orig_max_cpus);
    EXCHANGE(stored, other, num_tasks);
    EXCHANGE(stored, other, ntasks_per_node);
    EXCHANGE(stored, other, ntasks_per_tres);
    EXCHANGE(stored, other, cpus_per_task);
    EXCHANGE(stored, other, orig_cpus_per_task);
    EXCHANGE(stored, other, overcommit);
    EXCHANGE(stored, other, pn_min_cpus);
    EXCHANGE(stored, other, orig_pn_min_cpus);
    EXCHANGE(stored, other, pn_min_memory);
    EXCHANGE(stored, other, orig_pn_min_memory);
    EXCHANGE(stored, other, task_dist);
    EXCHANGE(stored, other, mc_ptr);
    EXCHANGE(stored, other, share_res);
    EXCHANGE(stored, other, whole_node);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
    EXCHANGE(stored, other, job_size_bitmap);
#endif
}

void compat_swap_size(void* record, struct compat_size* size) {
    job_record_t* stored = record;
    job_record_t* other = &size->job;
    EXCHANGE(stored, other, tres_per_job);
    EXCHANGE(stored, other, tres_per_node);
    EXCHANGE(stored, other, tres_per_socket);
    EXCHANGE(stored, other, tres_per_task);
    EXCHANGE(stored, other, cpus_per_tres);
    EXCHANGE(stored, other, mem_per_tres);
    EXCHANGE(stored, other, gres_list_req);
    swap_details(stored->details, &size->details);

    const uint64_t differing = (stored->bit_flags ^ other->bit_flags) & size_flags;
    stored->bit_flags ^= differing;
    other->bit_flags ^= differing;
    // Unless slurmdbd has added a kind of TRES since.
    if (xsize(stored->tres_req_cnt) <= xsize(other->tres_req_cnt))
        EXCHANGE(stored, other, tres_req_cnt);
    set_job_tres_req_str(stored, false);
}

void compat_free_size(struct compat_size* size) {
    xfree(size->job.tres_per_job);
    xfree(size->job.tres_per_node);
    xfree(size->job.tres_per_socket);
    xfree(size->job.tres_per_task);
    xfree(size->job.cpus_per_tres);
    xfree(size->job.mem_per_tres);
    xfree(size->job.tres_req_cnt);
    FREE_NULL_LIST(size->job.gres_list_req);
    xfree(size->details.mc_ptr);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
    FREE_NULL_BITMAP(size->details.job_size_bitmap);
#endif
    xfree(size);
}
