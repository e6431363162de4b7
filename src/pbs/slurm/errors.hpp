// Slurm's errors as TORQUE's.
#pragma once

#include "pbs/core/failure.hpp"
#include "pbs/core/settings.hpp"

#include <functional>

namespace mortise::slurm {

/// Runs a call of libslurm, and throws a pbs::Failure if it fails. `otherwise` is the code of an
/// error that TORQUE has no match for.
void call_as_pbs(const std::function<int()>& call, pbs::Code otherwise = pbs::Code::system);

/// For a submission. If Slurm refuses it for a limit, the failure has that limit's value.
void call_within_limits(const std::function<int()>& call, const pbs::Settings& job);

} // namespace mortise::slurm
