// slurmctld's own records, for job_submit and job_modify. A plugin that uses these loads in no
// other program.
#pragma once

#include <slurm/slurm.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The texts are the record's own, and may be null.
struct compat_job {
    const char* partitions;
    const char* admin_comment;
    const char* account;
    uint32_t id;
    uint32_t owner;
    bool waits;
};

/// False if the record is not the one that was compiled for.
bool compat_read_job(const void* record, struct compat_job* job);

/// What the budgets need of a job. The texts are the record's own, and may be null.
struct compat_run {
    const char* partition; ///< the one in which it runs
    const char* nodes;
    const char* resources; ///< "cpu=2,mem=1G"
    int64_t submitted;     ///< or resized
    int64_t begins;
    int64_t elapsed; ///< without its suspensions
    uint32_t minutes;
    uint32_t restarts;
    bool runs;
    bool is_completing;
    bool is_cron;
    bool is_held;
    bool is_held_by_user;
};

struct compat_run compat_read_run(const void* record);
/// For compat_free.
char* compat_qos_of(const void* record);
/// Ends a prolog that has answered that it would take time. A job that fails it is requeued, or
/// else cancelled. It waits for slurmctld's locks, and so is not for a hook.
void compat_end_prolog(uint32_t job, bool has_failed);

/// As job_submit/lua does: an update that carries the comment is denied to all but administrators.
void compat_set_admin_comment(void* record, const char* comment);

/// A waiting job as it could have been submitted, without its script and variables. It has an empty
/// environment if it has a script.
job_desc_msg_t* compat_describe_job(const void* record);

/// A job's nodes, tasks, CPUs, memory and devices, in the form of slurmctld's record.
struct compat_size;

/// What `record` would have if it had been submitted as `job`. Null if Slurm rejects its devices.
struct compat_size* compat_make_size(const void* record, job_desc_msg_t* job);
/// Afterwards `size` is what the waiting job had.
void compat_swap_size(void* record, struct compat_size* size);
void compat_free_size(struct compat_size* size);

/// False if a name is no node's.
bool compat_are_nodes(const char* hosts);
void compat_set_exclusions(void* record, const char* hosts);
/// Overrides a variable of its script, or with a null `value` no longer does. Returns the last such
/// value, for compat_free.
char* compat_swap_variable(void* record, const char* name, const char* value);
/// Ends the hold that Slurm puts on a job for which it finds no node at all.
void compat_retry_job(void* record);

/// Waits for the locks under which job_modify runs, and so is not for a hook. The record is null if
/// the job has gone, or slurmctld is stopping.
void* compat_lock_job(uint32_t id);
void compat_unlock_job(void);

/// Fills in only the name, defaults and limits, which stay the record's own. False if there is
/// none.
bool compat_find_partition(const char* name, partition_info_t* partition);
/// That of a job that names none: its reservation's, or the default. Either name may be null.
const char* compat_implied_partition(const char* reservation);
/// Whether it has only some cores of its nodes, and keeps its jobs on those. It may be null.
bool compat_reserves_cores(const char* reservation);
bool compat_has_node(const char* name);
size_t compat_count_nodes(void);

/// The texts are copies, for compat_free.
struct compat_association {
    char* account;
    char* default_qos;
    char* user;
    char* above; ///< the accounts above its own, each on a line, the nearest first
};

/// A null account is the user's default. False if there is no such association.
bool compat_find_association(uint32_t user, const char* account, const char* partition,
                             struct compat_association* association);

/// Root, SlurmUser, and those whose AdminLevel is Operator or more.
bool compat_is_operator(uint32_t user);
bool compat_is_coordinator(uint32_t user, const char* account);

#ifdef __cplusplus
}
#endif
