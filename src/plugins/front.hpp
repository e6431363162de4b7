// Every sbatch loads the client plugins, and loading the C++ library would add a fifth to its time.
// So those plugins are fronts that use only the C library, and load their back when it has work.
#pragma once

#include "plugins/backs.hpp"
#include "slurm/compat/private_api.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace mortise::plugin {

class Back {
public:
    explicit constexpr Back(const char* file) : file_(file) {}

    template <typename Function>
    int call(const char* name, auto... arguments) {
        if (library_ == nullptr)
            library_ = dlopen(path().data(), RTLD_LAZY);
        void* function = library_ != nullptr ? dlsym(library_, name) : nullptr;
        if (function != nullptr)
            return reinterpret_cast<Function*>(function)(arguments...);
        slurm_error("mortise: %s: install all of lib/mortise in one folder", dlerror());
        return SLURM_ERROR;
    }

private:
    [[nodiscard]] std::array<char, PATH_MAX> path() const {
        Dl_info front{};
        dladdr(file_, &front);
        const auto folder_length = std::strrchr(front.dli_fname, '/') - front.dli_fname;
        std::array<char, PATH_MAX> path{};
        std::snprintf(path.data(), path.size(), "%.*s/%s", static_cast<int>(folder_length),
                      front.dli_fname, file_);
        return path;
    }

    const char* file_;
    void* library_ = nullptr;
};

/// Checks the arguments against the declaration in backs.hpp.
#define MORTISE_CALL(back, function, ...)                                                          \
    (back).call<decltype(function)>(#function __VA_OPT__(, ) __VA_ARGS__)

struct OptionText {
    const char* name;
    const char* argument;
    const char* usage;
    /// Where Slurm leaves it in a job's environment, for the jobs that that one submits to find.
    const char* variable;
};

/// The option is not inherited.
inline int add_option(spank_t spank, const OptionText& text, spank_opt_cb_f callback) {
    unsetenv(text.variable);
    // Slurm copies the texts.
    spank_option option{const_cast<char*>(text.name),
                        const_cast<char*>(text.argument),
                        const_cast<char*>(text.usage),
                        1,
                        0,
                        callback};
    if (spank_option_register(spank, &option) == ESPANK_SUCCESS)
        return SLURM_SUCCESS;
    slurm_error("mortise: another plugin already has an option --%s", text.name);
    return SLURM_ERROR;
}

inline bool is_step_of_existing_job() {
    return spank_context() == S_CTX_LOCAL && std::getenv("SLURM_JOB_ID") != nullptr;
}

} // namespace mortise::plugin
