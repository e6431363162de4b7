#pragma once

#include <optional>
#include <string>

namespace mortise::budget {

/// What the budgets keep with a job.
struct Funding {
    /// The id of the commitment with which it was admitted. Empty if it is older than the budgets.
    std::string commitment;
    /// How often it had been restarted when the daemon held it for want of funds.
    std::optional<unsigned> unfunded_at;
    bool had_user_hold = false; ///< which that hold replaced

    bool operator==(const Funding&) const = default;
};

} // namespace mortise::budget
