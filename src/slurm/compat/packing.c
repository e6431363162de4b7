#include "slurm/compat/gres.h"

#include <src/common/slurm_xlator.h>

#include <src/common/pack.h>
#include <src/common/xmalloc.h>
#include <string.h>

void compat_pack_text(void* buffer, const char* text) {
    packmem((void*)text, (uint32_t)strlen(text), buffer);
}

char* compat_unpack_text(void* buffer) {
    char* bytes = NULL;
    uint32_t size = 0;
    if (unpackmem_ptr(&bytes, &size, buffer) != SLURM_SUCCESS)
        return NULL;
    char* text = xmalloc((size_t)size + 1);
    return size > 0 ? memcpy(text, bytes, size) : text;
}
