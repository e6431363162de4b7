// How a node divides into blocks. A block is a socket, with its devices and its share of memory.
#pragma once

#include "site/devices.hpp"

namespace mortise {

struct Block {
    unsigned socket = 0;
    unsigned first_core = 0; ///< as Slurm counts a node's cores: socket by socket
    unsigned cores = 0;
    Mebibytes memory = 0;

    [[nodiscard]] bool has(const Device& device) const { return device.socket == socket; }
    [[nodiscard]] bool has_core(unsigned core) const {
        return core >= first_core && core < first_core + cores;
    }
};

inline unsigned block_count(const Hardware& hardware) {
    return hardware.sockets;
}

/// A node's blocks differ only in their devices.
inline unsigned cores_per_block(const Hardware& hardware) {
    return hardware.cores_per_socket;
}

inline Mebibytes memory_of_blocks(const Hardware& hardware, unsigned blocks) {
    return hardware.memory * blocks / block_count(hardware);
}

inline std::vector<Block> blocks_of(const Hardware& hardware) {
    const unsigned cores = cores_per_block(hardware);
    std::vector<Block> blocks;
    blocks.reserve(block_count(hardware));
    for (unsigned socket = 0; socket < block_count(hardware); ++socket)
        blocks.push_back({socket, socket * cores, cores, memory_of_blocks(hardware, 1)});
    return blocks;
}

} // namespace mortise
