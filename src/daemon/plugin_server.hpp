// Answers the controller's plugin, in a thread that waits for nothing else.
#pragma once

#include "budget/admission/balances.hpp"
#include "os/posix.hpp"

#include <thread>

namespace mortise::mortised {

class PluginServer {
public:
    /// The balances must be ready. It hangs up on a question unless the daemon `leads`.
    PluginServer(const std::filesystem::path& socket, budget::Balances& balances,
                 std::function<bool()> leads);

private:
    void serve_next();
    /// False if the connection is at its end.
    bool answer(const Descriptor& connection);

    budget::Balances* balances_;
    std::function<bool()> leads_;
    Descriptor listener_;
    std::vector<Descriptor> silent_; ///< the longest silent first
    std::jthread thread_;
};

} // namespace mortise::mortised
