#include "slurm/compat/gres.h"

#include <src/common/slurm_xlator.h>

#include <src/common/list.h>
#include <src/common/xstring.h>
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/gres.h>
#else
#include <src/common/gres.h>
#endif
#include <dlfcn.h>

// sbatch loads the same plugin, and need not have this.
#pragma weak gres_use_local_device_index

// Slurm's list of all devices does not say which are GPUs, so this asks gres/gpu for its own.
static void* gpu_devices(void) {
    void* plugin = dlopen("gres_gpu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (plugin == NULL)
        return NULL;
    void* (*get_devices)(void) = NULL;
    *(void**)&get_devices = dlsym(plugin, "gres_p_get_devices");
    void* devices = get_devices != NULL ? get_devices() : NULL;
    dlclose(plugin);
    return devices;
}

char* compat_gpu_files(void) {
    void* devices = gpu_devices();
    if (devices == NULL)
        return NULL;
    char* files = NULL;
    int index = 0;
    void* iterator = list_iterator_create(devices);
    for (const gres_device_t* device; (device = list_next(iterator)) != NULL;) {
        xstrfmtcat(files, "%s%s", device->index == index ? "," : "\n", device->path);
        index = device->index;
    }
    list_iterator_destroy(iterator);
    return files;
}

bool compat_gres_is_confined(void) {
    return gres_use_local_device_index != NULL && gres_use_local_device_index();
}
