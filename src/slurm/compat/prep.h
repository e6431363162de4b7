// For the prep plugins, which slurmd loads too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Whether one of Slurm's kinds of call is that between a job's allocation and its launch.
bool compat_is_controller_prolog(int call);
uint32_t compat_id_of(const void* job);

#ifdef __cplusplus
}
#endif
