// How the controller's plugin tells the daemon of a refusal, for its metrics.
#pragma once

#include <array>
#include <filesystem>

namespace mortise {

inline constexpr std::array refusal_reasons{"blocks", "keep", "near", "image", "budget", "update"};

inline std::filesystem::path refusal_socket(const std::filesystem::path& state_folder) {
    return state_folder / "refusals";
}

} // namespace mortise
