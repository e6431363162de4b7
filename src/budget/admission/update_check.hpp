// What a change to a job adds to its commitment.
#pragma once

#include "budget/admission/commitments.hpp"
#include "budget/protocol/plugin_protocol.hpp"

namespace mortise::budget {

/// A job that has been admitted, and is in no list yet.
struct Newcomer {
    PricedJob priced;
    std::uint32_t owner = 0;
    Cost cost;
};

struct Circumstances {
    const Commitments* listed = nullptr;
    ledger::Time now = 0;
    ledger::Time confirmed = 0;               ///< when the list was last known to be true
    const Newcomer* newcomer = nullptr;       ///< the job, if it is one
    std::vector<const PricedUpdate*> earlier; ///< admitted since the list
};

/// Throws if the change would let a run escape its charge, or is not the caller's to make.
Totals extra_commitment(const PricedUpdate& update, const Circumstances& circumstances);

} // namespace mortise::budget
