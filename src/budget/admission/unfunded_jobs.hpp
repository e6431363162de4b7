// Waiting jobs that their project can no longer pay for: after a requeue, which Slurm does without
// asking any plugin, or once a grant has expired or been corrected.
#pragma once

#include "budget/admission/commitments.hpp"
#include "budget/admission/fair_share.hpp"
#include "priority/ranker.hpp"

namespace mortise::budget {

struct Stop {
    std::uint32_t job = 0;
    HeldBy held_by = HeldBy::nobody; ///< from now on
    Funding funding;
};

struct Review {
    Standings standings;
    std::vector<Stop> stops;
};

/// `left` is what each budget has beside the commitments of jobs that have started.
Review review(const Commitments& listed, Totals left, const FairShares& shares);

} // namespace mortise::budget
