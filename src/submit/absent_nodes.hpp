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

    explicit AbsentNodes(std::function<bool(const std::string&)> exists)
        : exists_(std::move(exists)) {}

    /// `hosts` without them. It looks for each of the site's nodes at most once a second.
    std::string left_out(const std::shared_ptr<const ShapeIndex>& index, const std::string& hosts,
                         Clock::time_point now = Clock::now());

private:
    std::function<bool(const std::string&)> exists_;
    std::mutex mutex_; ///< for the rest
    std::shared_ptr<const ShapeIndex> index_;
    Clock::time_point looked_;
    std::set<std::string> absent_;
};

} // namespace mortise
