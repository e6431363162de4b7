// The private cluster as its users see it: run, up, env and down.
#pragma once

#include "os/process.hpp"
#include "sandbox/configure.hpp"

namespace mortise::sandbox {

/// Runs `command` beside a throwaway cluster, by default of this machine. Returns its status.
int run(const std::optional<Blueprint>& given, const std::vector<std::string>& command);

/// Starts whatever of the cluster is not running. Unless one is given, it is what the directory
/// last ran, or else this machine.
void up(const StateDirectory& directory, const std::optional<Blueprint>& given);

/// False if the cluster was not running.
bool down(const StateDirectory& directory);

bool is_up(const StateDirectory& directory);

/// The variables that point Slurm's commands and Mortise's at the cluster.
Environment client_variables(const StateDirectory& directory);

} // namespace mortise::sandbox
