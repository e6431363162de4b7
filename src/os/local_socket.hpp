// Sockets between processes of one user, which exchange whole messages.
#pragma once

#include "os/posix.hpp"

#include <sys/socket.h>
#include <sys/un.h>

namespace mortise {

Descriptor new_socket(int family, int type);
sockaddr_un local_address(const std::string& path);

/// Calls bind or connect.
template <typename Address>
int attach(decltype(&connect) call, const Descriptor& socket, const Address& address) {
    return call(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

/// Only its owner, and root, can connect.
Descriptor listen_on(const std::filesystem::path& socket);
Descriptor accept_from(const Descriptor& listener);

enum class Waiting { as_needed, never };

/// Empty if nobody listens.
Descriptor connect_to(const std::filesystem::path& socket, Waiting waiting = Waiting::as_needed);
/// False if the other end can no longer get it.
bool send_message(const Descriptor& connection, std::string_view message);
/// Empty once the other end has closed.
std::string receive_message(const Descriptor& connection);
pid_t peer_of(const Descriptor& connection);

} // namespace mortise
