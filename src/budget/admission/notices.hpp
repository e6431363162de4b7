// What a project must hear of before its jobs stop.
#pragma once

#include "budget/ledger/funds.hpp"
#include "site/site.hpp"

namespace mortise::budget {

struct Notice {
    std::string name; ///< the same for as long as the same grants give the same cause
    std::string text;
};

std::vector<Notice> notices_for(const Pool& pool, const std::string& project,
                                const ledger::Funds& funds, ledger::Day today);

} // namespace mortise::budget
