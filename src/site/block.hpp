// How a node divides into blocks. A block is a socket as Slurm has it, with its devices and its
// share of memory.
#pragma once

#include "site/devices.hpp"

namespace mortise {

struct Block {
    unsigned socket = 0;
    unsigned first_core = 0; ///< as Slurm counts a node's cores: socket by socket
    unsigned end_core = 0;
    unsigned cores = 0; ///< that jobs can have
    Mebibytes memory = 0;

    [[nodiscard]] bool has(const Device& device) const { return device.socket == socket; }
    [[nodiscard]] bool has_core(unsigned core) const {
        return core >= first_core && core < end_core;
    }
};

inline unsigned block_count(const Hardware& hardware) {
    return hardware.sockets;
}

/// What a job gets of each. Where `os_cores` leaves some more than others, the rest stay idle.
inline unsigned cores_per_block(const Hardware& hardware) {
    unsigned least = hardware.cores_per_socket;
    for (const unsigned core : hardware.os_cores)
        least = std::min(least, hardware.cores_on(core / hardware.cores_per_socket));
    return least;
}

inline Mebibytes memory_of_blocks(const Hardware& hardware, unsigned blocks) {
    return hardware.memory * blocks / block_count(hardware);
}

inline std::vector<Block> blocks_of(const Hardware& hardware) {
    const unsigned span = hardware.cores_per_socket;
    std::vector<Block> blocks;
    blocks.reserve(block_count(hardware));
    for (unsigned socket = 0; socket < block_count(hardware); ++socket)
        blocks.push_back({socket, socket * span, (socket + 1) * span, hardware.cores_on(socket),
                          memory_of_blocks(hardware, 1)});
    return blocks;
}

} // namespace mortise
