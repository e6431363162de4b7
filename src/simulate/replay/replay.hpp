// One workload on one private cluster, whose clock jumps from each event to the next.
#pragma once

#include "sandbox/configure.hpp"
#include "simulate/core/outcome.hpp"

namespace mortise::simulate {

/// It takes over the process: libslurm, the environment, the signals and all children. `report`
/// gets the number of jobs that have started or been refused. Throws if a signal asks for an end.
Playback replay(const Workload& workload, sandbox::Blueprint blueprint,
                const std::function<void(std::size_t)>& report);

} // namespace mortise::simulate
