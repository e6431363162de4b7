// For the prep plugin, which slurmd loads too.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Whether one of Slurm's kinds of call is that between a job's allocation and its launch.
bool compat_is_controller_prolog(int call);

#ifdef __cplusplus
}
#endif
