// Notices that a file has changed, by its time.
#pragma once

#include <filesystem>
#include <optional>
#include <utility>

namespace mortise {

class FileWatch {
public:
    /// Since the last call; true at the first. A file that goes missing has changed once.
    bool has_changed(const std::filesystem::path& file) {
        std::error_code missing;
        const auto time = std::filesystem::last_write_time(file, missing);
        return std::exchange(seen_, time) != time;
    }

private:
    std::optional<std::filesystem::file_time_type> seen_;
};

} // namespace mortise
