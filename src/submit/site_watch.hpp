#pragma once

#include "os/bounded_worker.hpp"
#include "request/shapes.hpp"

#include <filesystem>

namespace mortise {

/// The controller's copy of the site. It follows the file, because `scontrol reconfigure` does not
/// restart a plugin on every release, and outlives a bad edit of it or a hung file system.
class SiteWatch {
public:
    /// Both are called in a thread of its own.
    using Finder = std::function<std::filesystem::path()>;
    using Logger = std::function<void(const char* failure)>;
    SiteWatch(Finder find, Logger log, std::chrono::milliseconds patience);

    /// Any thread may ask. Throws only if no version of the file has been readable yet.
    std::shared_ptr<const ShapeIndex> current();

private:
    struct State;
    std::shared_ptr<State> state_;
    BoundedWorker worker_;
};

} // namespace mortise
