// Slurm's strings and bitmaps in C++, and its log.
#pragma once

#include "slurm/compat/library.h"
#include "slurm/compat/release.hpp"

extern "C" {
#include <slurm/spank.h> // slurm_info and slurm_error
}

#include <string>
#include <vector>

namespace mortise::slurm {

/// Slurm's absent strings are null.
inline std::string text_of(const char* text) {
    return text != nullptr ? text : "";
}

inline void free_text(char*& text) {
    compat_free(text);
    text = nullptr;
}

/// For a string that Slurm has left to its caller to free.
inline std::string take_text(char* text) {
    std::string copy = text_of(text);
    free_text(text);
    return copy;
}

/// Replaces a string that Slurm will free. An empty one becomes absent.
inline void set_text(char*& field, const std::string& text) {
    free_text(field);
    if (!text.empty())
        field = compat_copy_text(text.c_str());
}

/// The numbers of the bits that are set; none if the bitmap is null.
inline std::vector<std::size_t> bits_in(const bitstr_t* bitmap) {
    std::vector<std::size_t> bits;
    for (std::size_t bit = 0, size = compat_bitmap_size(bitmap); bit < size; ++bit)
        if (compat_bitmap_has(bitmap, bit))
            bits.push_back(bit);
    return bits;
}

} // namespace mortise::slurm
