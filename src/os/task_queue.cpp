#include "os/task_queue.hpp"

#include <future>
#include <thread>

namespace mortise {

void TaskQueue::post(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(work));
    if (!is_draining_)
        std::thread([this] { drain(); }).detach();
    is_draining_ = true;
}

void TaskQueue::drain() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
        std::packaged_task<void()> task(std::move(waiting_.front()));
        waiting_.pop_front();
        lock.unlock();
        task();
        lock.lock();
    }
    is_draining_ = false;
}

} // namespace mortise
