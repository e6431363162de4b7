#pragma once

#include "policy/shapes.hpp"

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
    std::optional<std::filesystem::file_time_type> read_at_;
    std::shared_ptr<const ShapeIndex> index_;
};

} // namespace mortise::plugin
