#pragma once

#include "budget/ledger/funds.hpp"

namespace mortise::ledger {

struct Grant {
    Budget budget;
    Allowance allowance;
    std::string note;
    unsigned line = 0; ///< in the sheet that it came from; zero if it was typed

    bool operator==(const Grant&) const = default;
};

} // namespace mortise::ledger
