// Preloaded, it delays each TCP connection that a daemon opens, as a busy machine or network does.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string_view>

namespace {

constexpr useconds_t delay = 150'000;
constexpr std::array<std::string_view, 5> daemons{"mortised", "slurmctld", "slurmd", "slurmdbd",
                                                  "slurmstepd"};

} // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved
extern "C" int connect(int socket, const sockaddr* address, socklen_t size) {
    if (address->sa_family == AF_INET &&
        std::ranges::count(daemons, std::string_view(program_invocation_short_name)) > 0)
        usleep(delay);
    return static_cast<int>(syscall(SYS_connect, socket, address, size));
}
