#include "sandbox/sockets.hpp"

#include "os/local_socket.hpp"
#include "util/error.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <random>

namespace mortise::sandbox {
namespace {

// Below the ports that the kernel hands to outgoing connections.
constexpr unsigned lowest_port = 10000;
constexpr unsigned range_count = 85;

sockaddr_in loopback_address(unsigned port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

bool is_free(unsigned port) {
    const Descriptor probe = new_socket(AF_INET, SOCK_STREAM);
    const int enable = 1; // as Slurm does, so that connections of a past run do not count
    setsockopt(probe.number(), SOL_SOCKET, SO_REUSEADDR, &enable, sizeof enable);
    return attach(bind, probe, loopback_address(port)) == 0;
}

} // namespace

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

Ports reserve_ports(std::optional<std::uint64_t> preferred) {
    const std::uint64_t start =
        preferred ? (*preferred - lowest_port) / Ports::count : std::random_device{}();
    for (unsigned tried = 0; tried < range_count; ++tried) {
        const auto first =
            static_cast<unsigned>(lowest_port + (start + tried) % range_count * Ports::count);
        // An abstract socket is a machine-wide lock that needs no file and dies with its owner.
        Descriptor reservation = new_socket(AF_UNIX, SOCK_STREAM);
        bool usable =
            attach(bind, reservation, local_address(fmt::format("{}mortise-{}", '\0', first))) == 0;
        for (unsigned port = first; usable && port < first + Ports::count; ++port)
            usable = is_free(port);
        if (usable)
            return {static_cast<std::uint16_t>(first), std::move(reservation)};
    }
    throw Error("no {} consecutive ports are free on 127.0.0.1: stop another private cluster",
                Ports::count);
}

} // namespace mortise::sandbox
