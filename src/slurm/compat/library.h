// What libslurm exports but declares in no installed header. Any program or plugin can use it.
#pragma once

#include <slurm/slurm.h>

#ifdef __cplusplus
extern "C" {
#endif

// Slurm's allocator, for whatever Slurm will free or has allocated. It aborts if it fails.
char* compat_copy_text(const char* text);
void* compat_resize(void* memory, size_t count, size_t size);
void compat_free(void* memory);

// A null bitmap has no bits.
size_t compat_bitmap_size(const bitstr_t* bitmap);
size_t compat_bitmap_count(const bitstr_t* bitmap);
bool compat_bitmap_has(const bitstr_t* bitmap, size_t bit);
/// "0-2,5", for compat_free.
char* compat_bitmap_ranges(const bitstr_t* bitmap);

/// The slurm.conf that this process has read.
const slurm_conf_t* compat_conf(void);
void compat_read_conf_again(void);
/// Where Slurm would look for a file of its configuration, for compat_free.
char* compat_conf_path(const char* name);

/// "PENDING", "RUNNING".
const char* compat_job_state_name(uint32_t state);
/// "Resources", "Priority".
const char* compat_job_reason_name(uint32_t reason);
/// One bit for each core of each of a job's nodes; null if it has none.
const bitstr_t* compat_job_cores(const job_info_t* job);
void compat_free_statistics(stats_info_response_msg_t* reply);
void compat_free_description(job_desc_msg_t* job);

/// For the environment of a job that Slurm is about to start. A null value removes the variable.
void compat_set_variable(char*** environment, const char* name, const char* value);

#ifdef __cplusplus
}
#endif
