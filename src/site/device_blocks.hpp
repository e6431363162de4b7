// A block for each device. Slurm ties a device to nothing finer than a socket, so it is told that
// each such block is one.
#pragma once

#include "site/site.hpp"

namespace mortise {

/// With a socket for each device, in its nearest cores. Throws if they overlap or do not divide.
Hardware divided(Hardware real);

/// The reverse.
Hardware undivided(Hardware hardware);

/// Of a device with that `socket` and `cores`.
std::set<unsigned> nearest_cores(const Hardware& hardware, unsigned socket,
                                 const std::string& cores);

bool has_socket_with_several_devices(const Hardware& hardware);
inline constexpr std::string_view device_blocks_advice =
    R"(A socket has several devices: give its queue share = "blocks" and block = "device", or near = true if jobs are small.)";

/// A sentence for each group of nodes in blocks that has cores which no device or no job gets.
std::vector<std::string> cores_left_over(const Site& site);

} // namespace mortise
