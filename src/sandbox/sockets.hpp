// The cluster's ports on loopback.
#pragma once

#include "os/posix.hpp"

#include <cstdint>

namespace mortise::sandbox {

bool accepts_connections(std::uint16_t port);

/// Throws if Slurm could not resolve loopback here, which it would take minutes to report.
void check_loopback_resolves();

/// Consecutive ports that no other private cluster will pick while this object lives.
struct Ports {
    static constexpr unsigned count = 260;
    std::uint16_t first = 0;
    Descriptor reservation;
};

/// Prefers a range that starts at `preferred`: steps that outlived a crash still report there.
Ports reserve_ports(std::optional<std::uint64_t> preferred);

} // namespace mortise::sandbox
