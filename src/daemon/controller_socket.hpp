// A local socket that only slurmctld's plugin can open.
#pragma once

#include "os/local_socket.hpp"
#include "slurm/client/controller.hpp"

#include <unistd.h>

namespace mortise::mortised {

inline Descriptor listen_for_controller(const std::filesystem::path& socket) {
    Descriptor listener = listen_on(socket);
    checked(
        lchown(socket.c_str(), slurm::Controller().configuration().user, static_cast<gid_t>(-1)),
        "give " + socket.string() + " to SlurmUser, as whom mortised should run");
    return listener;
}

} // namespace mortise::mortised
