#include "simulate/replay/clock.hpp"

#include "util/error.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace mortise::simulate {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_work = 5min;

std::chrono::nanoseconds cpu_time(const std::vector<pid_t>& processes) {
    std::chrono::nanoseconds total{};
    for (const pid_t process : processes) {
        clockid_t clock{};
        timespec time{};
        if (clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &time) == 0)
            total += std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    }
    return total;
}

/// Also one that only waits for a core.
bool has_busy_thread(pid_t process) {
    const std::unique_ptr<DIR, int (*)(DIR*)> threads(
        opendir(fmt::format("/proc/{}/task", process).c_str()), closedir);
    if (!threads)
        throw Error("a daemon has ended");
    const int folder = checked(dirfd(threads.get()), "list threads");
    while (const dirent* thread = readdir(threads.get())) {
        if (thread->d_name[0] == '.')
            continue;
        const Descriptor file(
            openat(folder, fmt::format("{}/stat", thread->d_name).c_str(), O_RDONLY | O_CLOEXEC));
        std::array<char, 64> buffer{};
        const ssize_t size = read(file.number(), buffer.data(), buffer.size());
        const std::string_view head(buffer.data(),
                                    static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
        if (head.find(") Z") != std::string_view::npos && std::to_string(process) == thread->d_name)
            throw Error("a daemon has ended");
        if (head.find(") S") == std::string_view::npos)
            return true;
    }
    return false;
}

/// Their threads cannot be seen at one instant, so none may have run while they were looked at.
void await_rest(const std::vector<pid_t>& processes) {
    const auto deadline = std::chrono::steady_clock::now() + longest_work;
    for (auto pause = 20us;; pause = std::min<Moment>(pause * 3 / 2, 2ms)) {
        const auto before = cpu_time(processes);
        std::this_thread::sleep_for(pause);
        if (cpu_time(processes) == before && std::ranges::none_of(processes, has_busy_thread) &&
            cpu_time(processes) == before)
            return;
        if (std::chrono::steady_clock::now() > deadline)
            throw Error("the daemons have not come to rest in {} minutes", longest_work.count());
    }
}

SharedClock* make_shared_clock(const std::filesystem::path& file) {
    write_file(file, std::string(sizeof(SharedClock), '\0'), std::filesystem::perms{0600});
    const Descriptor descriptor(
        checked(open(file.c_str(), O_RDWR | O_CLOEXEC), "open " + file.string()));
    void* memory = mmap(nullptr, sizeof(SharedClock), PROT_READ | PROT_WRITE, MAP_SHARED,
                        descriptor.number(), 0);
    checked(memory == MAP_FAILED ? -1 : 0, "map " + file.string());
    return new (memory) SharedClock{
        std::chrono::floor<Moment>(std::chrono::system_clock::now().time_since_epoch()) +
        head_start};
}

} // namespace

Clock::Clock(const std::filesystem::path& file) : shared_(make_shared_clock(file)) {
    setenv(clock_variable, file.c_str(), 1);
}

Clock::~Clock() {
    munmap(shared_, sizeof *shared_);
}

std::jthread Clock::run_freely() {
    return std::jthread([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            std::this_thread::sleep_for(10ms);
            jump_to(now() + 10ms);
            for (const Sleeper sleeper : {Sleeper::brief, Sleeper::controller, Sleeper::daemon})
                ring_for(sleeper);
        }
    });
}

void Clock::settle(const std::vector<pid_t>& processes, Moment latest) {
    await_rest(processes);
    while (shared_->brief_sleepers > 0 && now() + 20ms <= latest) {
        jump_to(now() + 20ms);
        ring_for(Sleeper::brief);
        await_rest(processes);
    }
}

} // namespace mortise::simulate
