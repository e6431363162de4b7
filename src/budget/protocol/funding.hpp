// What the budgets keep with a job. Slurm has one hold for a job, so while that is Mortise's, any
// other is noted here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mortise::budget {

enum class HeldBy { nobody, user, administrator };

struct Funding {
    /// The id of the commitment with which it was admitted. Empty if it is older than the budgets.
    std::string commitment;
    /// How often it had been restarted when it was held for want of funds.
    std::optional<unsigned> unfunded_at;
    HeldBy own_hold = HeldBy::nobody; ///< which it has again once it has funds
    /// The same, when an operator released it without funds.
    std::optional<unsigned> waived_at;
    /// The submit time of a run that was stopped before its launch, and so is free.
    std::int64_t stopped_run = 0;

    [[nodiscard]] bool lacks_funds(unsigned restarts) const { return unfunded_at == restarts; }
    /// Whether this run may start whatever its funds.
    [[nodiscard]] bool is_exempt(unsigned restarts) const {
        return waived_at == restarts || (commitment.empty() && restarts == 0);
    }
    bool operator==(const Funding&) const = default;
};

enum class HoldRequest : std::uint16_t {
    user_hold = 1,
    administrator_hold,
    release,
    operator_release,
    stop_for_funds, ///< these two are the daemon's
    release_with_funds
};

/// Changes a waiting job's funding, and returns the hold that Slurm is to give it; nothing if it
/// keeps the one that it has.
std::optional<HeldBy> apply_hold(HoldRequest request, Funding& funding, unsigned restarts,
                                 HeldBy now);

} // namespace mortise::budget
