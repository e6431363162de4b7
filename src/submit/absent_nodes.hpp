// The site's nodes that slurmctld lacks just now, such as dynamic ones. Slurm rejects a job that
// excludes one.
#pragma once

#include "request/shapes.hpp"

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>

namespace mortise {

/// Any thread may use it.
class AbsentNodes {
public:
    using Clock = std::chrono::steady_clock;

    /// `count` is that of all of slurmctld's nodes.
    AbsentNodes(std::function<bool(const std::string&)> exists, std::function<std::size_t()> count)
        : exists_(std::move(exists)), count_(std::move(count)) {}

    /// `hosts` without them.
    std::string left_out(const std::shared_ptr<const ShapeIndex>& index, const std::string& hosts,
                         Clock::time_point now = Clock::now());

private:
    std::function<bool(const std::string&)> exists_;
    std::function<std::size_t()> count_;
    std::mutex mutex_; ///< for the rest
    std::shared_ptr<const ShapeIndex> index_;
    Clock::time_point looked_;
    std::size_t counted_ = 0;
    std::set<std::string> absent_;
};

} // namespace mortise
