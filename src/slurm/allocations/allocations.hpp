// Jobs that hold resources and launch nothing. It needs a Controller to exist.
#pragma once

#include "request/request.hpp"

#include <stdexcept>

namespace mortise::slurm {

struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Returns the job's id at once, whether or not it has started. No `minutes` is the queue's limit.
/// Throws a Refusal if slurmctld will not take it.
std::uint32_t request_allocation(const Request& request, std::uint64_t minutes, bool is_deferred);

/// Lets a deferred one start, and calls the scheduler as sbatch would. It counts as an update.
void begin_allocation(std::uint32_t job);

/// No `minutes` is no limit. It counts as an update too.
void extend_allocation(std::uint32_t job, std::uint64_t minutes);

void complete_allocation(std::uint32_t job);

/// How often anybody has asked to change a job.
std::uint32_t count_of_updates();

} // namespace mortise::slurm
