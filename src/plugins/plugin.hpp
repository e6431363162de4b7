// What every plugin needs: a barrier for exceptions, and the place of the site file.
#pragma once

#include "slurm/common/site_search.hpp"
#include "slurm/compat/private_api.hpp"
#include "util/strings.hpp"

#include <cerrno>
#include <exception>

namespace mortise::plugin {

inline int log_failure(const char* message) noexcept {
    slurm_error("mortise: %s", message);
    return SLURM_ERROR;
}

/// Runs `work`, and turns an exception into what `on_failure` makes of its text: one that
/// unwound into Slurm's C would end the daemon.
template <typename Work, typename OnFailure = decltype(&log_failure)>
int guarded(Work work, OnFailure on_failure = &log_failure) noexcept {
    try {
        const int before = errno;
        work();
        errno = before; // in places, Slurm takes a stale one for its own result
        return SLURM_SUCCESS;
    } catch (const std::exception& failure) {
        return on_failure(failure.what());
    } catch (...) {
        return on_failure("internal error");
    }
}

} // namespace mortise::plugin
