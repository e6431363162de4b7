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
    const char* excluded_nodes;
    const char* tres_per_job;
    const char* tres_per_node;
    const char* tres_per_task;
    uint64_t memory; ///< as a job_desc_msg_t has it
    uint32_t tasks;
    uint32_t owner;
    bool waits;
};

/// False if the record is not the one that was compiled for.
bool compat_read_job(const void* record, struct compat_job* job);

/// As job_submit/lua does: an update that carries the comment is denied to all but administrators.
void compat_set_admin_comment(void* record, const char* comment);

/// Fills in only the name, defaults and limits, which stay the record's own. False if there is
/// none.
bool compat_find_partition(const char* name, partition_info_t* partition);
/// That of a job that names none: its reservation's, or the default. Either name may be null.
const char* compat_implied_partition(const char* reservation);
bool compat_has_node(const char* name);

/// The texts are copies, for compat_free.
struct compat_association {
    char* account;
    char* default_qos;
};

/// A null account is the user's default. False if there is no such association.
bool compat_find_association(uint32_t user, const char* account, const char* partition,
                             struct compat_association* association);

/// Root, SlurmUser, and those whose AdminLevel is Operator or more.
bool compat_is_operator(uint32_t user);

#ifdef __cplusplus
}
#endif
