// SPANK's handle on a task's environment.
#pragma once

#include "os/environment.hpp"
#include "util/error.hpp"

extern "C" {
#include <slurm/spank.h>
}

#include <array>

namespace mortise::slurm {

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

    /// Of the step on this node, by Slurm's numbers: "0-3,8".
    [[nodiscard]] std::string step_cores() const {
        char* cores = nullptr;
        check(spank_get_item(spank_, S_STEP_ALLOC_CORES, &cores), "of the step's cores");
        return cores != nullptr ? cores : "";
    }

private:
    static void check(spank_err_t status, std::string_view name) {
        if (status != ESPANK_SUCCESS)
            throw Error("variable {}: {}", name, spank_strerror(status));
    }

    spank_t spank_;
};

} // namespace mortise::slurm
