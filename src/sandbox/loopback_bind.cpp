// Preloaded into the private cluster's programs, to keep their listening sockets on 127.0.0.1.
// Slurm itself offers only every address, or the host name's, which is rarely loopback.
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" int bind(int socket, const sockaddr* address, socklen_t length) noexcept {
    sockaddr_in local{};
    if (address == nullptr || address->sa_family != AF_INET || length < sizeof local)
        return static_cast<int>(syscall(SYS_bind, socket, address, length));
    std::memcpy(&local, address, sizeof local);
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return static_cast<int>(syscall(SYS_bind, socket, &local, sizeof local));
}
