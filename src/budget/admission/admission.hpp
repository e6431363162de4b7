// Whether a project can pay for a new job.
#pragma once

#include "budget/admission/commitments.hpp"
#include "budget/protocol/plugin_protocol.hpp"

#include <functional>

namespace mortise::budget {

struct Balance {
    Amount granted = 0;
    Amount used = 0;
    Amount held = 0;

    [[nodiscard]] Amount available() const { return granted - used - held; }
};

using BalanceOf = std::function<Balance(const ledger::Budget&)>;

struct Quote {
    Verdict verdict; ///< without a commitment or fair-share
    std::string project;
    std::uint64_t minutes = 0;
    std::uint64_t members = 1;
    Cost cost;
    std::map<std::string, Amount> available; ///< in the same pools
};

Quote quote_for(const Prices& prices, const PricedJob& priced, const BalanceOf& balance_of);

/// "project p needs 2 GPU-hours of its gpu budget for this job, and has 0.5 left".
std::string describe_shortage(const Pool& pool, const std::string& project, Amount needed,
                              std::string_view purpose, const Balance& balance);

} // namespace mortise::budget
