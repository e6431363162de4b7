// Which grant pays for which day. It is worked out anew from the entries, so their order does not
// matter: a grant may be backdated, and a run may be charged late.
#pragma once

#include "budget/ledger/calendar.hpp"
#include "budget/pricing/amount.hpp"

#include <optional>
#include <vector>

namespace mortise::ledger {

/// One project's part of one pool.
struct Budget {
    std::string project;
    std::string pool;

    auto operator<=>(const Budget&) const = default;
};

struct Terms {
    Period period;
    bool carry_over = false; ///< what is left at its end stays, until it is spent

    [[nodiscard]] Day expiry() const { return carry_over ? Period::never_last : period.last; }
    auto operator<=>(const Terms&) const = default;
};

/// All that was granted on the same terms.
struct Allowance {
    Terms terms;
    Amount amount = 0;

    bool operator==(const Allowance&) const = default;
};

struct DailyUse {
    Day day;
    Amount amount = 0;
};

struct Funds {
    Amount granted = 0;          ///< by the grants in force
    Amount used = 0;             ///< of those, and beyond them
    std::vector<Allowance> left; ///< of each, in the order in which they will be used
    Amount burn_rate = 0;        ///< by the day
    std::optional<Day> runs_out; ///< at that rate
    double recent_use = 0;       ///< in units, with older days counting less

    [[nodiscard]] Amount remaining() const { return granted - used; }
};

/// `use` is in order of days.
Funds funds_on(Day today, const std::vector<Allowance>& allowances,
               const std::vector<DailyUse>& use, std::chrono::seconds half_life);

} // namespace mortise::ledger
