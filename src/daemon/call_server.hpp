// Answers `mortise` over HTTP, in threads of its own, so that no client can delay a hold.
#pragma once

#include "budget/books.hpp"

#include <memory>

namespace mortise::mortised {

class CallServer {
public:
    CallServer(const DaemonSettings& settings, budget::Books& books,
               const budget::Treasury& treasury);
    ~CallServer();
    CallServer(const CallServer&) = delete;
    CallServer& operator=(const CallServer&) = delete;

private:
    class Routes;
    std::unique_ptr<Routes> routes_;
};

} // namespace mortise::mortised
