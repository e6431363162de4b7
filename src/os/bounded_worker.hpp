// A thread for calls that a hung file system or directory service could stall for ever, so that
// whoever needs their result can wait with a deadline.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>

namespace mortise {

class BoundedWorker {
public:
    explicit BoundedWorker(std::chrono::milliseconds patience);
    /// It does not wait for a call that is under way.
    ~BoundedWorker();
    BoundedWorker(const BoundedWorker&) = delete;
    BoundedWorker& operator=(const BoundedWorker&) = delete;

    /// Any thread may call it, and the works run one at a time. Empty if this one has not ended in
    /// time, and at once while an earlier one is overdue. It may then run later, and so must own
    /// all that it uses.
    template <typename Work, typename Result = std::invoke_result_t<Work>>
    std::optional<Result> run(Work work) {
        const auto task = std::make_shared<std::packaged_task<Result()>>(std::move(work));
        std::future<Result> result = task->get_future();
        if (!post([task] { (*task)(); }) || result.wait_for(patience_) != std::future_status::ready)
            return std::nullopt;
        return result.get();
    }

private:
    bool post(std::function<void()> work);

    struct Queue;
    std::shared_ptr<Queue> queue_; ///< shared with the thread, which may outlive this
    std::chrono::milliseconds patience_;
};

} // namespace mortise
