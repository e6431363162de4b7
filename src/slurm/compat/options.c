#include "slurm/compat/options.h"

#include <src/common/slurm_xlator.h>

#include <src/common/slurm_opt.h>

bool compat_option_is_set(void* options, const char* name) {
    return slurm_option_isset(options, name);
}

char* compat_option_value(void* options, const char* name) {
    return slurm_option_get(options, name);
}

void compat_set_option(void* options, const char* name, const char* value) {
    slurm_option_set(options, name, value, false);
}

void compat_reset_option(void* options, const char* name) {
    slurm_option_reset(options, name);
}
