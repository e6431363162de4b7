// Whether a project can pay for a new job: now, later, or never.
#pragma once

#include "budget/admission/commitments.hpp"
#include "budget/protocol/plugin_protocol.hpp"

namespace mortise::budget {

struct Quote {
    Verdict verdict;  ///< without a commitment or fair-share
    PricedJob priced; ///< with the verdict's exclusions
    std::uint64_t minutes = 0;
    Cost each;                               ///< member
    std::map<std::string, Amount> available; ///< in the same pools
};

struct Rooms {
    const Headroom& committed;   ///< beside what jobs hold
    const Headroom& behind_line; ///< and what held jobs would take first
};

/// `earlier` is the cost of the components before it, in a heterogeneous job.
Quote quote_for(const Prices& prices, const Submission& submission, const Rooms& rooms,
                const Cost& earlier = {});

/// "project p needs 2 GPU-hours of its gpu budget for this job, and has 0.5 left".
std::string describe_shortage(const Pool& pool, const Payer& payer, Amount needed,
                              std::string_view purpose, const Headroom& room);

} // namespace mortise::budget
