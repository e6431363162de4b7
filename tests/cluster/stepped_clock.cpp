// Preloaded, it moves a program's time of day by the seconds that the link $STEPPED_CLOCK names.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>

extern "C" {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved
int clock_gettime(clockid_t clock, timespec* moment) noexcept {
    const auto status = static_cast<int>(syscall(SYS_clock_gettime, clock, moment));
    const char* link = clock == CLOCK_REALTIME ? std::getenv("STEPPED_CLOCK") : nullptr;
    std::array<char, 32> step{};
    if (link != nullptr && readlink(link, step.data(), step.size() - 1) > 0)
        moment->tv_sec += std::atol(step.data());
    return status;
}

time_t time(time_t* seconds) noexcept {
    timespec moment{};
    clock_gettime(CLOCK_REALTIME, &moment);
    return seconds != nullptr ? *seconds = moment.tv_sec : moment.tv_sec;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}
