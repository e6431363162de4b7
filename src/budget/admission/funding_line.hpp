// Which waiting jobs get the funds that running jobs leave. The others are held until their turn.
#pragma once

#include "budget/admission/commitments.hpp"
#include "budget/admission/fair_share.hpp"
#include "priority/standing.hpp"

namespace mortise::budget {

/// By the QOS's name.
using QosPriorities = std::map<std::string, std::uint32_t>;

struct HoldChange {
    std::uint32_t job = 0;
    bool has_funds = false;
    std::string members; ///< such as "12_4-7", if it is only for some of those in the job's record
    Totals cost;         ///< that a release commits
};

struct Review {
    Standings standings;
    std::vector<HoldChange> changes; ///< the holds first
    /// What jobs that are held now would take before any new job.
    Totals claims;
    std::set<std::uint32_t> would_hold; ///< in a dry run, which holds none
};

/// `room` is what the budgets have beside the jobs that have started. Slurm gives a held job no
/// priority, so the order is by QOS, nice, fair-share and age, with the deferred jobs last.
Review line_up(const Commitments& listed, Headroom room, const FairShares& shares,
               const QosPriorities& qoses);

} // namespace mortise::budget
