// The parsed options of sbatch, salloc and srun, by their long names.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

bool compat_option_is_set(void* options, const char* name);
/// For compat_free.
char* compat_option_value(void* options, const char* name);
void compat_set_option(void* options, const char* name, const char* value);
void compat_reset_option(void* options, const char* name);

#ifdef __cplusplus
}
#endif
