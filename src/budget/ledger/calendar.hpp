// Days and periods, as people write them. A day runs from midnight to midnight in local time.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace mortise::ledger {

using Day = std::chrono::sys_days;
/// Seconds since 1970.
using Time = std::int64_t;

/// Both ends are part of it.
struct Period {
    static constexpr Day always_first{};
    static constexpr Day never_last = std::chrono::year(9999) / 12 / 31;

    Day first = always_first;
    Day last = never_last;

    [[nodiscard]] bool has_start() const { return first != always_first; }
    [[nodiscard]] bool has_end() const { return last != never_last; }
    [[nodiscard]] bool contains(Day day) const { return first <= day && day <= last; }
    auto operator<=>(const Period&) const = default;
};

Time now();
Day day_of(Time time);
Time start_of(Day day);

inline std::int64_t number_of(Day day) {
    return day.time_since_epoch().count();
}

inline Day day_numbered(std::int64_t number) {
    return Day(std::chrono::days(number));
}

/// "2027", "2027Q1", "Mar 2027", "2027-03-31", "31.3.2027", or two of them around "..".
Period parse_period(std::string_view text);

/// From a period, or from the start of one to the end of another. Any may be empty.
Period parse_period(std::string_view period, std::string_view from, std::string_view until);

/// "2027-03-31".
std::string format_day(Day day);
/// "2027-03-31 14:05:09".
std::string format_time(Time time);
/// As `parse_period` reads it; empty if it has no ends.
std::string format_period(const Period& period);

} // namespace mortise::ledger
