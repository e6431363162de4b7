// How the controller's plugin tells the daemon of a refusal, for its metrics. It never waits.
#pragma once

#include "os/local_socket.hpp"

#include <array>

namespace mortise {

inline constexpr std::array refusal_reasons{"blocks", "keep", "image", "budget", "update"};

inline std::filesystem::path refusal_socket(const std::filesystem::path& state_folder) {
    return state_folder / "refusals";
}

inline void report_refusal(const std::filesystem::path& state_folder, const char* reason) {
    if (const Descriptor connection = connect_to(refusal_socket(state_folder), Waiting::never))
        send_message(connection, reason);
}

} // namespace mortise
