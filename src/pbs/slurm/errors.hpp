// Slurm's errors as TORQUE's.
#pragma once

#include "pbs/core/failure.hpp"

#include <functional>

namespace mortise::slurm {

/// Runs a call of libslurm, and throws a pbs::Failure if it fails. `otherwise` is the code of an
/// error that TORQUE has no match for.
void call_as_pbs(const std::function<int()>& call, pbs::Code otherwise = pbs::Code::system);

} // namespace mortise::slurm
