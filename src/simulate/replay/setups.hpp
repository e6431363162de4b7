// Several replays of one workload, each in a process of its own.
#pragma once

#include "sandbox/configure.hpp"
#include "simulate/core/outcome.hpp"

namespace mortise::simulate {

struct Setup {
    std::string name;
    sandbox::Blueprint blueprint;
};

/// The same nodes and queues, with no plugin and no daemon of Mortise's.
Setup stock_slurm(sandbox::Blueprint blueprint);

/// As many at a time as there are cores. `report` gets the share of the work that is done. A
/// signal that asks for an end stops them all, and then ends this process.
std::vector<Outcome> replay_all(const Workload& workload, const std::vector<Setup>& setups,
                                const std::function<void(double)>& report);

} // namespace mortise::simulate
