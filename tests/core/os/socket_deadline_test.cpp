#include "os/http/socket_deadline.hpp"

#include "support.hpp"

#include <unistd.h>

namespace mortise {
namespace {

/// The moment that matters is that in which its thread begins to wait, so the lift comes at many.
TEST(SocketDeadline, OneThatIsLiftedNeverShutsTheSocket) {
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    for (int round = 0; round < 5'000; ++round) {
        const SocketDeadline deadline(ends[0], std::chrono::hours(1));
        const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(round % 100);
        while (std::chrono::steady_clock::now() < end) {
        }
    }
    EXPECT_EQ(send(ends[0], "x", 1, MSG_NOSIGNAL), 1);
    std::ranges::for_each(ends, close);
}

} // namespace
} // namespace mortise
