// Answers `mortise` over HTTP, in threads of its own, so that no client can delay job_submit.
#pragma once

#include "budget/admission/ledger_writer.hpp"

#include <memory>

namespace mortise::mortised {

class ApiServer {
public:
    ApiServer(const DaemonSettings& settings, budget::LedgerWriter& writer,
              const budget::Balances& balances);
    ~ApiServer();
    ApiServer(const ApiServer&) = delete;
    ApiServer& operator=(const ApiServer&) = delete;

private:
    class Routes;
    std::unique_ptr<Routes> routes_;
};

} // namespace mortise::mortised
