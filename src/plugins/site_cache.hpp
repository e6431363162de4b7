#pragma once

#include "os/file_watch.hpp"
#include "request/shapes.hpp"

#include <filesystem>
#include <memory>
#include <mutex>

namespace mortise::plugin {

/// The controller's copy of the site. It follows the file, because `scontrol reconfigure` does
/// not restart a plugin on every release, and outlives a bad edit of it.
class SiteCache {
public:
    /// Throws only if no version of the file has been readable yet.
    std::shared_ptr<const ShapeIndex> current(const std::filesystem::path& file);

private:
    std::mutex mutex_;
    FileWatch watch_;
    std::shared_ptr<const ShapeIndex> index_;
};

} // namespace mortise::plugin
