// SPANK's options, and its handle on a task's environment.
#pragma once

#include "policy/environment.hpp"
#include "site/error.hpp"

extern "C" {
#include <slurm/spank.h>
}

#include <algorithm>
#include <array>

namespace mortise::slurm {

struct OptionText {
    const char* plugin;
    const char* name;
    const char* argument;
    const char* usage;
};

/// Slurm leaves a job's SPANK options in its environment, where the jobs that it submits would
/// find them. This option is not inherited.
inline void add_option(spank_t spank, const OptionText& text, spank_opt_cb_f callback) {
    std::string inherited =
        fmt::format("SLURM_SPANK__SLURM_SPANK_OPTION_{}_{}", text.plugin, text.name);
    std::ranges::replace(inherited, '-', '_');
    unsetenv(inherited.c_str());
    // Slurm copies the texts.
    spank_option option{const_cast<char*>(text.name),
                        const_cast<char*>(text.argument),
                        const_cast<char*>(text.usage),
                        1,
                        0,
                        callback};
    if (spank_option_register(spank, &option) != ESPANK_SUCCESS)
        throw Error("another plugin already has an option --{}", text.name);
}

class TaskEnvironment {
public:
    explicit TaskEnvironment(spank_t spank) : spank_(spank) {}

    [[nodiscard]] std::optional<std::string> get(const char* name) const {
        std::array<char, 16384> value{};
        const auto status = spank_getenv(spank_, name, value.data(), value.size());
        if (status == ESPANK_ENV_NOEXIST)
            return std::nullopt;
        check(status, name);
        return value.data();
    }

    void apply(const EnvironmentEdits& edits) const {
        for (const auto& [name, value] : edits)
            check(value ? spank_setenv(spank_, name.c_str(), value->c_str(), 1)
                        : spank_unsetenv(spank_, name.c_str()),
                  name);
    }

private:
    static void check(spank_err_t status, std::string_view name) {
        if (status != ESPANK_SUCCESS)
            throw Error("variable {}: {}", name, spank_strerror(status));
    }

    spank_t spank_;
};

} // namespace mortise::slurm
