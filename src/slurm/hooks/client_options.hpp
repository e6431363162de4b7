// The parsed options of srun, as Slurm hands them to a cli_filter plugin.
#pragma once

#include "slurm/compat/private_api.hpp"

#include <optional>

extern "C" {
char* slurm_option_get(void* options, const char* name);
bool slurm_option_isset(void* options, const char* name);
int slurm_option_set(void* options, const char* name, const char* value, bool early);
bool slurm_option_reset(void* options, const char* name);
}

namespace mortise::slurm {

/// Options go by their long names. One taken from the environment counts as given.
class ClientOptions {
public:
    explicit ClientOptions(void* options) : options_(options) {}

    [[nodiscard]] bool has(const char* name) const { return slurm_option_isset(options_, name); }

    /// Empty if it was not given.
    [[nodiscard]] std::string get(const char* name) const {
        char* value = has(name) ? slurm_option_get(options_, name) : nullptr;
        std::string text = text_of(value);
        free_text(value);
        return text;
    }

    void set(const char* name, const std::string& value) const {
        slurm_option_set(options_, name, value.c_str(), false);
    }

    void reset(const char* name) const { slurm_option_reset(options_, name); }

private:
    void* options_;
};

} // namespace mortise::slurm
