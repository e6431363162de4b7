#include "sandbox/sockets.hpp"

#include "site/error.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <random>

namespace mortise::sandbox {
namespace {

// Below the ports that the kernel hands to outgoing connections.
constexpr unsigned lowest_port = 10000;
constexpr unsigned range_count = 85;

Descriptor new_socket(int family, int type) {
    return Descriptor(checked(socket(family, type | SOCK_CLOEXEC, 0), "make a socket"));
}

sockaddr_un local_address(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
    return address;
}

sockaddr_in loopback_address(unsigned port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// Calls bind or connect.
template <typename Address>
int attach(decltype(&connect) call, const Descriptor& socket, const Address& address) {
    return call(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

bool is_free(unsigned port) {
    const Descriptor probe = new_socket(AF_INET, SOCK_STREAM);
    const int enable = 1; // as Slurm does, so that connections of a past run do not count
    setsockopt(probe.number(), SOL_SOCKET, SO_REUSEADDR, &enable, sizeof enable);
    return attach(bind, probe, loopback_address(port)) == 0;
}

} // namespace

Descriptor listen_on(const std::filesystem::path& socket) {
    std::filesystem::remove(socket);
    Descriptor listener = new_socket(AF_UNIX, SOCK_SEQPACKET);
    checked(attach(bind, listener, local_address(socket)), "bind " + socket.string());
    std::filesystem::permissions(socket, std::filesystem::perms{0600});
    checked(listen(listener.number(), SOMAXCONN), "listen on " + socket.string());
    return listener;
}

Descriptor connect_to(const std::filesystem::path& socket) {
    Descriptor connection = new_socket(AF_UNIX, SOCK_SEQPACKET);
    if (attach(connect, connection, local_address(socket)) == 0)
        return connection;
    if (errno == EACCES)
        throw Error("{} belongs to another user's cluster: only its owner can control it",
                    socket.string());
    return Descriptor();
}

void send_message(const Descriptor& connection, std::string_view message) {
    send(connection.number(), message.data(), message.size(), MSG_NOSIGNAL);
}

std::string receive_message(const Descriptor& connection) {
    std::array<char, 4096> buffer{};
    const auto length = recv(connection.number(), buffer.data(), buffer.size(), 0);
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

pid_t peer_of(const Descriptor& connection) {
    ucred peer{};
    socklen_t length = sizeof peer;
    checked(getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &length),
            "identify the supervisor");
    return peer.pid;
}

bool accepts_connections(std::uint16_t port) {
    return !is_free(port); // a trial connection would make the daemon log an error
}

void check_loopback_resolves() {
    const addrinfo hints{.ai_flags = AI_ADDRCONFIG, .ai_family = AF_INET};
    addrinfo* found = nullptr;
    if (getaddrinfo("127.0.0.1", nullptr, &hints, &found) != 0)
        throw Error("Slurm resolves no address while 127.0.0.1 is the machine's only one: add "
                    "another with `ip address add 127.0.0.2/8 dev lo`");
    freeaddrinfo(found);
}

Ports reserve_ports(unsigned count, std::optional<std::uint64_t> preferred) {
    const std::uint64_t start =
        preferred ? (*preferred - lowest_port) / Ports::most : std::random_device{}();
    for (unsigned tried = 0; tried < range_count; ++tried) {
        const auto first =
            static_cast<unsigned>(lowest_port + (start + tried) % range_count * Ports::most);
        // An abstract socket is a machine-wide lock that needs no file and dies with its owner.
        Descriptor reservation = new_socket(AF_UNIX, SOCK_STREAM);
        bool usable =
            attach(bind, reservation, local_address(fmt::format("{}mortise-{}", '\0', first))) == 0;
        for (unsigned port = first; usable && port < first + count; ++port)
            usable = is_free(port);
        if (usable)
            return {static_cast<std::uint16_t>(first), std::move(reservation)};
    }
    throw Error("no {} consecutive ports are free on 127.0.0.1: stop another private cluster",
                count);
}

} // namespace mortise::sandbox
