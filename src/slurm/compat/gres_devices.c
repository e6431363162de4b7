#include "slurm/compat/gres.h"

#include <src/common/slurm_xlator.h>

#include <src/common/list.h>
#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/gres.h>
#else
#include <src/common/gres.h>
#endif
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

char* compat_gres_files(void* conf_list, const void* load_record, const char* name) {
    if (!((const node_config_load_t*)load_record)->in_slurmd)
        return NULL;
    char* files = NULL;
    void* iterator = list_iterator_create(conf_list);
    for (const gres_slurmd_conf_t* line; (line = list_next(iterator)) != NULL;)
        if (line->file != NULL && xstrcmp(line->name, name) == 0)
            xstrfmtcat(files, "%s\n", line->file);
    list_iterator_destroy(iterator);
    return files;
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)

bool compat_gres_load_devices(void* conf_list, void* load_record, const char* files,
                              void** devices) {
    (void)files;
    if (*devices != NULL)
        return true; // Slurm would add each device again
    list_t* list = NULL;
    const int status = gres_node_config_load(conf_list, load_record, &list);
    *devices = list;
    return status == SLURM_SUCCESS;
}

void compat_gres_pack_devices(void* buffer, void* devices, const char* files) {
    (void)files;
    gres_send_stepd(buffer, devices);
}

bool compat_gres_unpack_devices(void* buffer, void** devices) {
    list_t* list = *devices;
    gres_recv_stepd(buffer, &list);
    *devices = list;
    return true;
}

#else // 22.05 leaves the list to each plugin

static void add_device(List list, int index, const char* file) {
    struct stat status;
    if (stat(file, &status) != 0)
        return; // a card that is gone has nothing to fence
    gres_device_t* device = xmalloc(sizeof *device);
    *device = (gres_device_t){.index = index,
                              .dev_desc = {.major = major(status.st_rdev),
                                           .minor = minor(status.st_rdev),
                                           .type = DEV_TYPE_CHAR},
                              .dev_num = index,
                              .path = xstrdup(file)};
    list_append(list, device);
}

static void build_list(const char* files, void** devices) {
    if (*devices != NULL)
        list_destroy(*devices);
    *devices = list_create(destroy_gres_device);
    char* text = xstrdup(files);
    char* lines = text;
    for (int index = 0; lines != NULL; ++index)
        for (char* line = strsep(&lines, "\n"); line != NULL && *line != '\0';)
            add_device(*devices, index, strsep(&line, ","));
    xfree(text);
}

bool compat_gres_load_devices(void* conf_list, void* load_record, const char* files,
                              void** devices) {
    (void)conf_list;
    (void)load_record;
    build_list(files, devices);
    return true;
}

void compat_gres_pack_devices(void* buffer, void* devices, const char* files) {
    (void)devices;
    compat_pack_text(buffer, files);
}

bool compat_gres_unpack_devices(void* buffer, void** devices) {
    char* files = compat_unpack_text(buffer);
    if (files == NULL)
        return false;
    build_list(files, devices);
    xfree(files);
    return true;
}

#endif
