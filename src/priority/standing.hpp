// The part of a waiting job's site_factor that does not depend on other jobs.
#pragma once

#include <cstdint>
#include <unordered_map>

namespace mortise {

/// What the budgets say of a job.
struct Standing {
    bool is_spent = false;
    std::uint32_t fair_share = 0;

    bool operator==(const Standing&) const = default;
};

/// By job.
using Standings = std::unordered_map<std::uint32_t, Standing>;

/// Slurm raises any priority to 1, and gives a job no more than that if the site has no weights.
/// This leaves room below for --nice, and for the jobs of a spent budget.
inline constexpr std::int64_t usual_factor = 20'000;

constexpr std::int64_t factor_of(Standing standing) {
    return standing.is_spent ? -2'000'000'000 : usual_factor + standing.fair_share;
}

} // namespace mortise
