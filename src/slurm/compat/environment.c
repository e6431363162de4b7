#include "slurm/compat/library.h"

#include <src/common/slurm_xlator.h>

#include <src/common/env.h>

void compat_set_variable(char*** environment, const char* name, const char* value) {
    if (value != NULL)
        env_array_overwrite(environment, name, value);
    else
        unsetenvp(*environment, name);
}
