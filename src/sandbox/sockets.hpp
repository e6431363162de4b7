// The supervisor's control socket, and the cluster's ports on loopback.
#pragma once

#include "system/posix.hpp"

#include <cstdint>

namespace mortise::sandbox {

/// Only its owner can connect. Both ends exchange whole messages.
Descriptor listen_on(const std::filesystem::path& socket);
/// Empty if nobody listens.
Descriptor connect_to(const std::filesystem::path& socket);
void send_message(const Descriptor& connection, std::string_view message);
/// Empty once the other end has closed.
std::string receive_message(const Descriptor& connection);
pid_t peer_of(const Descriptor& connection);

bool accepts_connections(std::uint16_t port);

/// Throws if Slurm could not resolve loopback here, which it would take minutes to report.
void check_loopback_resolves();

/// Consecutive ports that no other private cluster will pick while this object lives.
struct Ports {
    static constexpr unsigned most = 260;
    std::uint16_t first = 0;
    Descriptor reservation;
};

/// Prefers a range that starts at `preferred`: steps that outlived a crash still report there.
Ports reserve_ports(unsigned count, std::optional<std::uint64_t> preferred);

} // namespace mortise::sandbox
