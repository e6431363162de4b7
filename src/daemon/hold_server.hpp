// Answers the controller's plugin, in a thread that waits for nothing else.
#pragma once

#include "budget/treasury.hpp"
#include "system/posix.hpp"

#include <thread>

namespace mortise::mortised {

class HoldServer {
public:
    /// The treasury must be ready.
    HoldServer(const std::filesystem::path& socket, budget::Treasury& treasury);

private:
    void serve_next();
    void answer(const Descriptor& connection);

    budget::Treasury* treasury_;
    Descriptor listener_;
    std::vector<Descriptor> silent_; ///< connections that have not asked yet, the oldest first
    std::jthread thread_;
};

} // namespace mortise::mortised
