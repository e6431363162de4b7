#include "slurm/compat/controller.h"
#include "slurm/compat/job_record.h"

#include <src/common/assoc_mgr.h>
#include <src/common/node_conf.h>
#include <src/slurmctld/locks.h>

#include <string.h>
#include <sys/wait.h>

static const slurmctld_lock_t update_locks = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .part = READ_LOCK};

bool compat_read_job(const void* record, struct compat_job* job) {
    const job_record_t* stored = record;
    // Slurm checks a plugin's version, but a site may have patched its own Slurm.
    if (stored == NULL || stored->magic != JOB_MAGIC || xsize((void*)stored) != sizeof *stored)
        return false;
    job->partitions = stored->partition; // part_ptr is only one of them
    job->admin_comment = stored->admin_comment;
    job->account = stored->account;
    job->id = stored->job_id;
    job->owner = stored->user_id;
    job->waits = IS_JOB_PENDING(stored) && stored->details != NULL;
    return true;
}

struct compat_run compat_read_run(const void* record) {
    const job_record_t* stored = record;
    const time_t since = stored->suspend_time != 0 ? stored->suspend_time : stored->start_time;
    return (struct compat_run){
        .partition = stored->part_ptr != NULL ? stored->part_ptr->name : stored->partition,
        .nodes = stored->nodes,
        .resources = stored->tres_fmt_alloc_str,
        .submitted = stored->resize_time != 0  ? stored->resize_time
                     : stored->details != NULL ? stored->details->submit_time
                                               : 0,
        .begins = stored->details != NULL ? stored->details->begin_time : 0,
        .elapsed = stored->pre_sus_time + (IS_JOB_RUNNING(stored) ? time(NULL) - since : 0),
        .minutes = stored->time_limit,
        .restarts = stored->restart_cnt,
        .runs = IS_JOB_RUNNING(stored) || IS_JOB_SUSPENDED(stored),
        .is_completing = IS_JOB_COMPLETING(stored),
        .is_cron = (stored->bit_flags & CRON_JOB) != 0,
        .is_held = stored->priority == 0,
        .is_held_by_user = stored->state_reason == WAIT_HELD_USER};
}

char* compat_qos_of(const void* record) {
    const job_record_t* stored = record;
    assoc_mgr_lock_t locks = {.qos = READ_LOCK};

    assoc_mgr_lock(&locks);
    char* name = stored->qos_ptr != NULL ? xstrdup(stored->qos_ptr->name) : NULL;
    assoc_mgr_unlock(&locks);
    return name;
}

void compat_end_prolog(uint32_t job, bool has_failed) {
    prep_prolog_slurmctld_callback(W_EXITCODE(has_failed ? 1 : 0, 0), job, false);
}

void compat_set_admin_comment(void* record, const char* comment) {
    job_record_t* stored = record;
    xfree(stored->admin_comment);
    stored->admin_comment = *comment != '\0' ? xstrdup(comment) : NULL;
}

static int find_nodes(const char* hosts, bitstr_t** nodes) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
    return node_name2bitmap((char*)hosts, false, nodes, NULL);
#else
    return node_name2bitmap((char*)hosts, false, nodes);
#endif
}

bool compat_are_nodes(const char* hosts) {
    bitstr_t* nodes = NULL;
    const bool are_nodes = *hosts == '\0' || find_nodes(hosts, &nodes) == SLURM_SUCCESS;
    FREE_NULL_BITMAP(nodes);
    return are_nodes;
}

void compat_set_exclusions(void* record, const char* hosts) {
    job_record_t* stored = record;
    xfree(stored->details->exc_nodes);
    FREE_NULL_BITMAP(stored->details->exc_node_bitmap);
    if (*hosts == '\0')
        return;
    stored->details->exc_nodes = xstrdup(hosts);
    find_nodes(hosts, &stored->details->exc_node_bitmap);
}

char* compat_swap_variable(void* record, const char* name, const char* value) {
    job_details_t* details = ((job_record_t*)record)->details;
    const size_t length = strlen(name);
    char* before = NULL;
    for (size_t at = 0; at < details->env_cnt && before == NULL; ++at)
        if (xstrncmp(details->env_sup[at], name, length) == 0 &&
            details->env_sup[at][length] == '=') {
            before = xstrdup(details->env_sup[at] + length + 1);
            xfree(details->env_sup[at]);
            details->env_sup[at] = details->env_sup[--details->env_cnt];
            details->env_sup[details->env_cnt] = NULL;
        }
    if (value != NULL) {
        xrecalloc(details->env_sup, details->env_cnt + 2, sizeof(char*));
        details->env_sup[details->env_cnt++] = xstrdup_printf("%s=%s", name, value);
    }
    return before;
}

void compat_retry_job(void* record) {
    job_record_t* stored = record;
    if (stored->state_reason != FAIL_BAD_CONSTRAINTS)
        return;
    stored->direct_set_prio = 0;
    stored->state_reason = WAIT_NO_REASON;
    set_job_prio(stored);
}

void* compat_lock_job(uint32_t id) {
    lock_slurmctld(update_locks);
    if (slurmctld_config.shutdown_time != 0 || job_list == NULL)
        return NULL;
    last_job_update = time(NULL);
    return find_job_record(id);
}

void compat_unlock_job(void) {
    unlock_slurmctld(update_locks);
}
