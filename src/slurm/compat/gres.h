// The records that Slurm hands to a GRES plugin. Where devices are given as `files`, that is a line
// of comma-separated files for each, by Slurm's index.
#pragma once

#include <slurm/slurm.h>

// 23.02 renamed the hooks for prologs and epilogs.
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#define COMPAT_GRES_PREP_HOOK(name) gres_p_prep_##name
#else
#define COMPAT_GRES_PREP_HOOK(name) gres_p_epilog_##name
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// The files that gres.conf gives a GRES, for compat_free. Null outside slurmd: slurmctld reads
/// gres.conf too, for cloud nodes, whose files are not its own.
char* compat_gres_files(void* conf_list, const void* load_record, const char* name);

// `devices` is Slurm's list of the device files that task/cgroup fences. False on failure.
bool compat_gres_load_devices(void* conf_list, void* load_record, const char* files,
                              void** devices);
void compat_gres_pack_devices(void* buffer, void* devices, const char* files);
bool compat_gres_unpack_devices(void* buffer, void** devices);

// In slurmstepd.
/// The `files` of the node's GPUs, for compat_free. Null if it has none.
char* compat_gpu_files(void);
/// Whether task/cgroup fences devices, so that Slurm counts a task's own from 0.
bool compat_gres_is_confined(void);

void compat_pack_text(void* buffer, const char* text);
/// For compat_free. Null if the buffer is cut short.
char* compat_unpack_text(void* buffer);

/// The record of a job's devices for its prolog and epilog, which Slurm frees.
void* compat_gres_build_prep(const void* job_gres);
/// The devices in it on one of the job's nodes; null if there are none.
const bitstr_t* compat_gres_prep_devices(const void* prep, int node_index);

#ifdef __cplusplus
}
#endif
