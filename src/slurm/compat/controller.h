// slurmctld's own records, for job_submit and job_modify. A plugin that uses these loads in no
// other program.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The texts are the record's own, and may be null.
struct compat_job {
    const char* partitions;
    const char* admin_comment;
};

/// False if the record is not the one that was compiled for.
bool compat_read_job(const void* record, struct compat_job* job);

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
