// Answers the controller's plugin, in a thread that waits for nothing else.
#pragma once

#include "budget/admission/balances.hpp"
#include "os/posix.hpp"

#include <thread>

namespace mortise::mortised {

class PluginServer {
public:
    /// The treasury must be ready.
    PluginServer(const std::filesystem::path& socket, budget::Balances& balances);

private:
    void serve_next();
    void answer(const Descriptor& connection);

    budget::Balances* balances_;
    Descriptor listener_;
    std::vector<Descriptor> silent_; ///< connections that have not asked yet, the oldest first
    std::jthread thread_;
};

} // namespace mortise::mortised
