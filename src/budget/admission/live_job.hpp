// A job in slurmctld's list, and the marks that budgets leave in its AdminComment.
#pragma once

#include "budget/ledger/run.hpp"
#include "budget/pricing/max_cost.hpp"
#include "util/interned.hpp"

namespace mortise::budget {

enum class HeldBy { nobody, user, administrator };

struct LiveJob {
    enum class Stage { waiting, running, ended };

    Stage stage = Stage::waiting;
    ledger::Run run; ///< while it waits, only its key, parent and label are set
    Interned<PricedJob> priced;
    std::optional<std::uint32_t> index; ///< in its array, unless it stands for several members
    std::uint32_t owner = 0;
    std::string comment; ///< the AdminComment, which users cannot change
    unsigned restarts = 0;
    HeldBy held_by = HeldBy::nobody;
    ledger::Time suspended_at = 0; ///< zero unless it is suspended
    /// It was requeued and has not left its nodes, so a change would still reach the last run's
    /// record.
    bool is_leaving = false;
};

/// The token of the hold that a job was admitted with.
inline constexpr std::string_view hold_mark = "mortise:hold=";
/// How often the job had been restarted when the daemon stopped it for want of funds.
inline constexpr std::string_view unfunded_mark = "mortise:unfunded=";

/// That hold took the place of its user's own.
inline constexpr std::string_view user_hold_mark = "mortise:user-hold=";

/// Empty if it is not there.
std::string value_of(std::string_view mark, std::string_view comment);
/// Leaves what others wrote as it is. An empty value removes the mark.
std::string with_mark(std::string comment, std::string_view mark, std::string_view value);

} // namespace mortise::budget
