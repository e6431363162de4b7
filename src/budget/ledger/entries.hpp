// The entries that people make. Each call belongs in a transaction, and throws to undo it.
#pragma once

#include "budget/ledger/grant.hpp"
#include "budget/ledger/ledger.hpp"

namespace mortise::ledger {

/// Returns whether each was added: a sheet's row is not, if it has been imported before.
std::vector<bool> add_grants(Ledger& ledger, const std::vector<Grant>& grants, Signature signature);

struct Transfer {
    Budget from;
    std::string to;
    Amount amount = 0;
    Period period; ///< if it has an end or a start, only the grants within it are moved
};

/// Moves what would be used first, on the terms that it has. `funds` are the giver's, and `held`
/// of them is not its to move.
void transfer(Ledger& ledger, const Transfer& wish, const Funds& funds, Amount held,
              const Signature& signature);

/// Gives back all that a job has been charged in a period. `job` is "12", "12_3" or "12+1".
std::map<Budget, Amount> refund(Ledger& ledger, const std::string& job, const Period& period,
                                const Signature& signature);

/// The amounts may be negative.
void correct_granted(Ledger& ledger, const Budget& budget, Allowance change,
                     const Signature& signature);
void correct_used(Ledger& ledger, const Budget& budget, Day day, Amount change,
                  const Signature& signature);

} // namespace mortise::ledger
