#include "slurm/compat/library.h"

#include <src/common/slurm_xlator.h>

#include <src/common/read_config.h>

const slurm_conf_t* compat_conf(void) {
    return &slurm_conf;
}

void compat_read_conf_again(void) {
    slurm_conf_reinit(NULL);
}

char* compat_conf_path(const char* name) {
    return get_extra_conf_path((char*)name); // const from 26.05
}
