// What libslurm, or the program that loads a plugin, exports but declares in no installed header.
#pragma once

#include "slurm/compat/release.hpp"

#include <string>

extern "C" {
extern slurm_conf_t slurm_conf;

void slurm_info(const char* format, ...) __attribute__((format(printf, 1, 2)));
void slurm_error(const char* format, ...) __attribute__((format(printf, 1, 2)));

std::int64_t slurm_bit_size(bitstr_t* bitmap);
int slurm_bit_test(bitstr_t* bitmap, std::int64_t bit);
std::int32_t slurm_bit_set_count(bitstr_t* bitmap);
char* slurm_bit_fmt_full(bitstr_t* bitmap);
const char* slurm_job_state_string(std::uint32_t state);

void slurm_free_stats_response_msg(stats_info_response_msg_t* message);

char* slurm_xstrdup(const char* text);
void slurm_xfree(void** memory);
void* slurm_xrecalloc(void** memory, size_t count, size_t size, bool clear, bool may_fail,
                      const char* file, int line, const char* function);
}

namespace mortise::slurm {

/// Slurm's absent strings are null.
inline std::string text_of(const char* text) {
    return text != nullptr ? text : "";
}

inline void free_text(char*& text) {
    slurm_xfree(reinterpret_cast<void**>(&text));
}

/// Replaces a string that Slurm will free. An empty one becomes absent.
inline void set_text(char*& field, const std::string& text) {
    free_text(field);
    if (!text.empty())
        field = slurm_xstrdup(text.c_str());
}

} // namespace mortise::slurm
