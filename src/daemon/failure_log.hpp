// A failure that lasts is logged once, and so is its end.
#pragma once

#include <spdlog/spdlog.h>

#include <utility>

namespace mortise::mortised {

class FailureLog {
public:
    /// False if `work` throws.
    template <typename Work>
    bool attempt(Work work) {
        try {
            work();
            if (!std::exchange(failure_, "").empty())
                spdlog::info("working again");
            return true;
        } catch (const std::exception& failure) {
            if (std::exchange(failure_, failure.what()) != failure.what())
                spdlog::warn("{}; trying again", failure_);
            return false;
        }
    }

private:
    std::string failure_;
};

} // namespace mortise::mortised
