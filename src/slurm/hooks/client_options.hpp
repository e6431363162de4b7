// The parsed options of srun, as Slurm hands them to a cli_filter plugin.
#pragma once

#include "slurm/compat/options.h"
#include "slurm/compat/private_api.hpp"

namespace mortise::slurm {

/// Options go by their long names. One taken from the environment counts as given.
class ClientOptions {
public:
    explicit ClientOptions(void* options) : options_(options) {}

    [[nodiscard]] bool has(const char* name) const { return compat_option_is_set(options_, name); }

    /// Empty if it was not given.
    [[nodiscard]] std::string get(const char* name) const {
        return has(name) ? take_text(compat_option_value(options_, name)) : "";
    }

    void set(const char* name, const std::string& value) const {
        compat_set_option(options_, name, value.c_str());
    }

    void reset(const char* name) const { compat_reset_option(options_, name); }

private:
    void* options_;
};

} // namespace mortise::slurm
