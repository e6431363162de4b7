// Slurm's functions only read these bitmaps, but do not say so.
#include "slurm/compat/library.h"

#include <src/common/slurm_xlator.h>

#include <src/common/bitstring.h>

size_t compat_bitmap_size(const bitstr_t* bitmap) {
    return bitmap != NULL ? (size_t)bit_size((bitstr_t*)bitmap) : 0;
}

size_t compat_bitmap_count(const bitstr_t* bitmap) {
    return bitmap != NULL ? (size_t)bit_set_count((bitstr_t*)bitmap) : 0;
}

bool compat_bitmap_has(const bitstr_t* bitmap, size_t bit) {
    return bit < compat_bitmap_size(bitmap) && bit_test((bitstr_t*)bitmap, (bitoff_t)bit) != 0;
}

char* compat_bitmap_ranges(const bitstr_t* bitmap) {
    return bitmap != NULL ? bit_fmt_full((bitstr_t*)bitmap) : NULL;
}
