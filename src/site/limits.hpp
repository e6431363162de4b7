// The limits of a site file, which whatever imports or writes one must keep too.
#pragma once

#include "util/units.hpp"

namespace mortise::limits {

inline constexpr unsigned sockets = 64;
inline constexpr unsigned cores_per_socket = 1024;
inline constexpr unsigned threads_per_core = 8;
inline constexpr unsigned cpus = 32768;       ///< Slurm counts a node's CPUs in 16 bits
inline constexpr unsigned devices = 128;      ///< of one kind in a node
inline constexpr unsigned shards = 1U << 20U; ///< of a GPU
inline constexpr Mebibytes memory = largest_size;
inline constexpr long dots_in_line = 1000; ///< toml++ recurses once for each part of a dotted key

inline constexpr std::size_t queues = 1000;
inline constexpr std::size_t nodes_of_queues = 2'000'000; ///< each counts once for each queue

} // namespace mortise::limits
