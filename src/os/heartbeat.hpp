// How `check` and the private cluster know, without asking it, that the daemon is at work.
#pragma once

#include "os/posix.hpp"

namespace mortise {

class Heartbeat {
public:
    explicit Heartbeat(const std::filesystem::path& state_folder)
        : file_(state_folder / "heartbeat") {}

    void beat() const { write_file(file_, ""); }
    void stop() const { std::filesystem::remove(file_); }

    [[nodiscard]] bool is_recent() const {
        std::error_code missing;
        const auto last = std::filesystem::last_write_time(file_, missing);
        return !missing &&
               std::filesystem::file_time_type::clock::now() - last < std::chrono::minutes(1);
    }

private:
    std::filesystem::path file_;
};

} // namespace mortise
