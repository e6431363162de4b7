// Work that its caller must not wait for, done in order by a thread that lives while there is any.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

namespace mortise {

/// It must outlive its work.
class TaskQueue {
public:
    /// Any thread may call it. What the work throws is dropped.
    void post(std::function<void()> work);

private:
    void drain();

    std::mutex mutex_;
    std::deque<std::function<void()>> waiting_;
    bool is_draining_ = false;
};

} // namespace mortise
