#include "slurm/compat/library.h"

#include <src/common/slurm_xlator.h>

#include <src/common/xmalloc.h>
#include <src/common/xstring.h>

char* compat_copy_text(const char* text) {
    return xstrdup(text);
}

void* compat_resize(void* memory, size_t count, size_t size) {
    return xrecalloc(memory, count, size);
}

void compat_free(void* memory) {
    xfree(memory);
}
