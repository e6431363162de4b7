// Preloaded into slurmctld and mortised, it gives them the time of day and the sleeps of a replay.
// The monotonic clock stays real: it times only how long work takes.
#include "shared_clock.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

namespace {

using namespace mortise::simulate;
using namespace std::chrono_literals;

SharedClock& shared() {
    static auto* const clock = [] {
        const char* file = std::getenv(clock_variable);
        const int descriptor = open(file != nullptr ? file : "", O_RDWR | O_CLOEXEC);
        void* memory =
            mmap(nullptr, sizeof(SharedClock), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (memory == MAP_FAILED)
            std::abort();
        close(descriptor);
        return static_cast<SharedClock*>(memory);
    }();
    return *clock;
}

thread_local bool has_no_time = false;

Moment moment_of(const timespec& time) {
    return std::chrono::seconds(time.tv_sec) +
           std::chrono::ceil<Moment>(std::chrono::nanoseconds(time.tv_nsec));
}

/// One wait for a deadline, which the replay knows of if it is brief.
class Wait {
public:
    Wait(Moment deadline, Sleeper sleeper) : deadline_(deadline), sleeper_(sleeper) { count(1); }
    ~Wait() { count(-1); }
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;

    [[nodiscard]] bool is_over() const { return is_past_ || shared().is_due(sleeper_, deadline_); }

    template <typename Condition>
    void sleep_unless(Condition has_news) const {
        for (auto heard = shared().rings.load(); !is_over() && !has_news(); heard = shared().rings)
            shared().await_ring_after(heard);
    }

private:
    void count(int change) const {
        shared().brief_sleepers += sleeper_ == Sleeper::brief ? change : 0;
    }

    Moment deadline_;
    Sleeper sleeper_;
    bool is_past_ = deadline_ <= shared().now.load();
};

Sleeper sleeper_for(Moment length) {
    return length < shortest_loop ? Sleeper::brief : Sleeper::controller;
}

void sleep_until(Moment deadline, Sleeper sleeper) {
    Wait(deadline, sleeper).sleep_unless([] { return false; });
}

/// A thread cannot wait for both its condition and the clock, so another signals the condition.
class Alarms {
public:
    int wait(pthread_cond_t* condition, pthread_mutex_t* mutex, const Wait& wait) {
        std::unique_lock lock(mutex_);
        if (wait.is_over())
            return ETIMEDOUT;
        const auto entry = waits_.emplace(waits_.end(), condition, &wait);
        lock.unlock();
        pthread_cond_wait(condition, mutex);
        lock.lock();
        waits_.erase(entry);
        return wait.is_over() ? ETIMEDOUT : 0;
    }

    /// The replay rings only while all threads sleep, so none is about to wait.
    [[noreturn]] void serve() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        for (auto heard = shared().rings.load();; heard = shared().rings) {
            std::unique_lock lock(mutex_);
            for (const auto& [condition, wait] : waits_)
                if (wait->is_over())
                    pthread_cond_broadcast(condition);
            lock.unlock();
            shared().await_ring_after(heard);
        }
    }

private:
    std::mutex mutex_;
    std::list<std::pair<pthread_cond_t*, const Wait*>> waits_;
};

Alarms& alarms() {
    static auto* const instance = [] {
        auto* made = new Alarms;
        std::thread(&Alarms::serve, made).detach();
        return made;
    }();
    return *instance;
}

} // namespace

extern "C" {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved
int clock_gettime(clockid_t clock, timespec* time) noexcept {
    if (clock != CLOCK_REALTIME)
        return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
    const Moment now = shared().now;
    *time = {now / 1s, now % 1s / 1ns};
    return 0;
}

int gettimeofday(timeval* time, void* /*zone*/) noexcept {
    const Moment now = shared().now;
    *time = {now / 1s, now % 1s / 1us};
    return 0;
}

time_t time(time_t* seconds) noexcept {
    const time_t now = has_no_time ? 0 : shared().now.load() / 1s;
    return seconds != nullptr ? *seconds = now : now;
}

unsigned sleep(unsigned seconds) {
    sleep_until(shared().now.load() + std::chrono::seconds(seconds), Sleeper::controller);
    return 0;
}

/// Slurm 22.05 makes its main loop's second of ten sleeps, so a jump must count for all of them.
int usleep(useconds_t microseconds) {
    thread_local Moment last_deadline;
    const Moment now = shared().now;
    const Moment length(microseconds);
    if (length < 5ms) // Slurm's way to let another thread go first, also while it answers a call
        return sched_yield();
    const bool is_loop = length >= shortest_loop && length < 1s;
    last_deadline = (is_loop ? std::max<Moment>(last_deadline, now - 1s) : now) + length;
    sleep_until(last_deadline, sleeper_for(length));
    return 0;
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* time) {
    if (has_no_time)
        return pthread_cond_wait(condition, mutex);
    const Moment deadline = moment_of(*time);
    // From 24.05, Slurm times its connections by clocks that stay real.
    if (deadline < shared().now.load() - head_start / 2)
        return pthread_cond_clockwait(
            condition, mutex, deadline < std::chrono::years(30) ? CLOCK_MONOTONIC : CLOCK_REALTIME,
            time);
    return alarms().wait(condition, mutex,
                         Wait(deadline, sleeper_for(deadline - shared().now.load())));
}

/// mortised pauses with this, and Slurm never uses it.
int ppoll(pollfd* watched, nfds_t count, const timespec* patience, const sigset_t* /*mask*/) {
    if (patience == nullptr || moment_of(*patience) < shortest_loop)
        return poll(watched, count,
                    patience == nullptr ? -1 : static_cast<int>(moment_of(*patience) / 1ms));
    Wait(shared().now.load() + moment_of(*patience), Sleeper::daemon).sleep_unless([&] {
        return poll(watched, count, 0) != 0;
    });
    return poll(watched, count, 0);
}

/// slurmctld would save all its jobs after each jump, for nobody. For the thread that does so, time
/// stops at its first save.
int fsync(int /*descriptor*/) {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    has_no_time = std::string_view(name.data()) == "sstate";
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}
