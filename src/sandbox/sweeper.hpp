#pragma once

#include "os/process.hpp"

#include <cstdio>

namespace mortise::sandbox {

/// Leaves no process and no file behind, even if the supervisor was killed.
class Sweeper {
public:
    Sweeper(std::filesystem::path folder, std::chrono::milliseconds patience)
        : folder_(std::move(folder)), patience_(patience) {
        adopt_orphans();
    }
    ~Sweeper() {
        try {
            end_descendants(patience_);
            std::filesystem::remove_all(folder_);
        } catch (const std::exception& failure) {
            std::fprintf(stderr, "mortise: %s\n", failure.what());
        }
    }
    Sweeper(const Sweeper&) = delete;
    Sweeper& operator=(const Sweeper&) = delete;

private:
    std::filesystem::path folder_;
    std::chrono::milliseconds patience_;
};

} // namespace mortise::sandbox
