// A daemon's wait for its turn to write the ledger.
#pragma once

#include "budget/ledger/ledger.hpp"
#include "daemon/failure_log.hpp"

namespace mortise::mortised {

class Standby {
public:
    /// Empty while another daemon leads, or MariaDB does not answer. Throws if the ledger is lost.
    std::optional<ledger::Ledger> try_to_lead(const DaemonSettings& settings);

private:
    std::optional<ledger::Database> connection_;
    FailureLog failures_;
    bool has_waited_ = false;
};

} // namespace mortise::mortised
