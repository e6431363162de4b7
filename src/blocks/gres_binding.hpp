// The ways to make cons_tres take a job's devices from the job's own sockets.
//
// None holds on every node, because Slurm gathers sockets in order until it has seen enough
// devices, and without enforce-binding also counts the idle devices of other jobs' sockets.
#pragma once

#include "request/node_demand.hpp"

namespace mortise {

enum class GresBinding {
    /// A count for each node. Holds if any choice of the job's blocks has enough devices.
    none,
    /// Adds enforce-binding. Holds for one block, if a socket with any of the devices has all.
    bound,
    /// Adds a count for each socket. Holds if the devices divide evenly among the blocks, except
    /// on a node of one socket, whose devices Slurm files under no socket. Slurm commits to
    /// sockets by the first kind of device, so each socket with that must have the others too.
    per_socket,
    /// Adds a count for the job, which makes Slurm keep only the socket with the most devices.
    /// Holds for one block and one kind of device, if the SelectQuirks says so.
    richest_socket,
};

inline constexpr std::array all_bindings{GresBinding::none, GresBinding::bound,
                                         GresBinding::per_socket, GresBinding::richest_socket};

/// Whether, whichever blocks of the node are busy, Slurm can place the demand only correctly.
bool guarantees(GresBinding binding, const Hardware& hardware, unsigned blocks,
                const NodeDemand& demand);

} // namespace mortise
