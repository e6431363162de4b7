// Which grant pays for which day. It is worked out anew from the entries, so their order does not
// matter: a grant may be backdated, and a run may be charged late.
#pragma once

#include "budget/ledger/calendar.hpp"
#include "budget/pricing/amount.hpp"

#include <functional>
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
    bool shared = false;     ///< the accounts below may draw on it too

    [[nodiscard]] bool covers(Day day) const { return period.first <= day && day <= expiry(); }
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
    Day since; ///< on which its run started
    Amount amount = 0;
    bool is_from_below = false;
};

struct Member {
    double recent_use = 0; ///< in units, with older days counting less
    std::optional<Amount> cap;
    Amount used = 0; ///< of the cap
};

struct Funds {
    Amount granted = 0;              ///< by the grants in force
    Amount used = 0;                 ///< of those, and beyond them
    std::vector<Allowance> left;     ///< of each, in the order in which they will be used
    std::vector<Allowance> upcoming; ///< whose periods have yet to start
    Amount burn_rate = 0;            ///< by the day
    std::optional<Day> runs_out;     ///< at that rate

    bool shares = false;   ///< a shared grant is in force
    Amount from_below = 0; ///< of `used`
    Amount passed_up = 0;  ///< beside `used`, to the shared grants that are in force above
    std::map<std::string, Member> members; ///< by their names in lower case

    [[nodiscard]] Amount remaining() const { return granted - used; }
};

/// A budget at the end of one day.
struct DayFunds {
    Day day;
    Amount granted = 0;   ///< by the grants then in force
    Amount used = 0;      ///< of those; after today, at the burn rate
    Amount passed_up = 0; ///< since the first day that is traced
};

/// The last day on which the grants in force pay.
struct Ending {
    Day day;
    Amount lost = 0; ///< as its grant expires; zero if it is used up
};

/// A budget's way from its first day.
struct Course {
    Funds funds;
    std::vector<DailyUse> passed_up;
    std::map<Day, Amount> lapsed;      ///< by the last day of its grant
    std::map<Day, Amount> written_off; ///< by the first day of the period that starts without it
    std::vector<DayFunds> days;        ///< those that are traced
    std::optional<Ending> ending;      ///< from today on, if it is among those
};

/// `use` is in order of days. What the grants lack of a use is passed up if `is_covered` above.
Course course_until(Day today, const std::vector<Allowance>& allowances,
                    const std::vector<DailyUse>& use,
                    const std::function<bool(const DailyUse&)>& is_covered,
                    const std::optional<Period>& traced = {});

} // namespace mortise::ledger
