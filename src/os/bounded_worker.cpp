#include "os/bounded_worker.hpp"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

namespace mortise {

struct BoundedWorker::Queue {
    struct Entry {
        std::function<void()> work;
        std::chrono::steady_clock::time_point due;
    };

    void serve() {
        // Signals are for the threads of whoever loaded this.
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);

        std::unique_lock lock(mutex);
        while (true) {
            changed.wait(lock, [this] { return is_closed || !entries.empty(); });
            if (is_closed)
                return;
            const std::function<void()> work = std::move(entries.front().work);
            lock.unlock();
            work();
            lock.lock();
            entries.pop_front();
        }
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Entry> entries; ///< the first stays while it runs
    bool is_closed = false;
};

BoundedWorker::BoundedWorker(std::chrono::milliseconds patience)
    : queue_(std::make_shared<Queue>()), patience_(patience) {
    std::thread([queue = queue_] { queue->serve(); }).detach();
}

BoundedWorker::~BoundedWorker() {
    const std::scoped_lock lock(queue_->mutex);
    queue_->is_closed = true;
    queue_->changed.notify_one();
}

bool BoundedWorker::post(std::function<void()> work) {
    const auto now = std::chrono::steady_clock::now();
    std::unique_lock lock(queue_->mutex);
    if (!queue_->entries.empty() && queue_->entries.front().due <= now)
        return false;
    queue_->entries.push_back({std::move(work), now + patience_});
    lock.unlock();
    queue_->changed.notify_one();
    return true;
}

} // namespace mortise
