#include "budget/ledger/calendar.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace mortise::ledger {
namespace {

using namespace std::chrono;

constexpr unsigned first_year = 1971;
constexpr unsigned last_year = 2199;
constexpr std::array<std::string_view, 12> month_names{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};

/// What a date spells out, before the order of its numbers has been settled.
struct Parts {
    unsigned year = 0;
    bool year_first = false;
    unsigned named_month = 0;
    unsigned quarter = 0;
    std::vector<unsigned> numbers;
};

[[noreturn]] void refuse(std::string_view text) {
    throw Error("{} is not a date or a period: write it like 2027-03-31, 2027-03, 2027Q1 or 2027, "
                "with a year from {} to {} in four digits",
                quote(text), first_year, last_year);
}

/// Runs of digits and runs of letters.
std::vector<std::string_view> words_of(std::string_view text) {
    std::vector<std::string_view> words;
    for (std::string_view piece : split(text, " -/.,"))
        while (!piece.empty()) {
            const auto length = std::isdigit(static_cast<unsigned char>(piece.front())) != 0
                                    ? piece.find_first_not_of("0123456789")
                                    : piece.find_first_of("0123456789");
            words.push_back(piece.substr(0, length));
            piece.remove_prefix(words.back().size());
        }
    return words;
}

Parts parts_of(std::string_view text) {
    std::string lower = lower_case(text);
    // A spreadsheet may give each date the time of midnight.
    for (const std::string_view midnight :
         {"t00:00:00", " 00:00:00", " 0:00:00", " 00:00", " 0:00"})
        if (lower.ends_with(midnight))
            lower.resize(lower.size() - midnight.size());
    Parts parts;
    bool is_quarter = false;
    for (const std::string_view word : words_of(lower)) {
        const auto number =
            static_cast<unsigned>(word.size() <= 4 ? parse_count(word).value_or(0) : 0);
        const auto* month = std::ranges::find_if(month_names, [&](std::string_view name) {
            return word.size() >= 3 && name.starts_with(word);
        });
        if (number >= first_year && number <= last_year && parts.year == 0) {
            parts.year = number;
            parts.year_first = parts.numbers.empty();
        } else if (number > 0 && word.size() <= 2 && std::exchange(is_quarter, false)) {
            parts.quarter = number;
        } else if (number > 0 && word.size() <= 2) {
            parts.numbers.push_back(number);
        } else if (month != month_names.end() && parts.named_month == 0) {
            parts.named_month = static_cast<unsigned>(month - month_names.begin()) + 1;
        } else if (word == "q" && parts.quarter == 0) {
            is_quarter = true;
        } else {
            refuse(text);
        }
    }
    if (parts.year == 0 || is_quarter)
        refuse(text);
    return parts;
}

/// Leaves the month first among the numbers.
void settle_order(std::string_view text, Parts& parts) {
    std::vector<unsigned>& numbers = parts.numbers;
    if (parts.named_month > 0) {
        numbers.insert(numbers.begin(), parts.named_month);
        return;
    }
    if (numbers.size() != 2 || parts.year_first)
        return;
    // Nobody writes the month first with points.
    if (numbers[0] > 12 || text.find('.') != std::string_view::npos)
        std::swap(numbers[0], numbers[1]);
    else if (numbers[1] <= 12 && numbers[0] != numbers[1])
        throw Error("{0} could have the day or the month first: write {1}-{3:02}-{2:02} or "
                    "{1}-{2:02}-{3:02}",
                    quote(text), parts.year, numbers[0], numbers[1]);
}

Period parse_one(std::string_view text) {
    text = trim(text);
    Parts parts = parts_of(text);
    settle_order(text, parts);
    const year in(static_cast<int>(parts.year));
    const std::vector<unsigned>& numbers = parts.numbers;
    if (numbers.size() > 2 || parts.quarter > 4 || (parts.quarter > 0 && !numbers.empty()))
        refuse(text);
    if (parts.quarter > 0)
        return {in / month(parts.quarter * 3 - 2) / 1, in / month(parts.quarter * 3) / last};
    if (numbers.empty())
        return {in / January / 1, in / December / last};
    const year_month_day date = in / month(numbers[0]) / day(numbers.size() == 2 ? numbers[1] : 1);
    if (!date.ok())
        throw Error("{} is not in the calendar: check its month and day", quote(text));
    return {date, numbers.size() == 2 ? Day(date) : Day(in / date.month() / last)};
}

Period between(std::string_view from, std::string_view until) {
    const Period period{trim(from).empty() ? Period::always_first : parse_one(from).first,
                        trim(until).empty() ? Period::never_last : parse_one(until).last};
    if (period.last < period.first)
        throw Error("the period ends on {}, before it starts on {}: swap the two",
                    format_day(period.last), format_day(period.first));
    return period;
}

} // namespace

Time now() {
    return system_clock::to_time_t(system_clock::now());
}

Day day_of(Time time) {
    const std::tm fields = local_time(time);
    return year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
}

Time start_of(Day day) {
    std::tm fields{.tm_mday = static_cast<int>(number_of(day)) + 1, .tm_year = 70, .tm_isdst = -1};
    return std::mktime(&fields);
}

Period parse_period(std::string_view text) {
    const std::string lower = lower_case(text);
    for (const std::string_view link : {"..", " to ", "\u2013"})
        if (const auto at = lower.find(link); at != std::string::npos)
            return between(text.substr(0, at), text.substr(at + link.size()));
    return between(text, text);
}

Period parse_period(std::string_view period, std::string_view from, std::string_view until) {
    if (trim(period).empty())
        return between(from, until);
    if (!trim(from).empty() || !trim(until).empty())
        throw Error("the period {} comes with dates of its own: give one or the other",
                    quote(period));
    return parse_period(period);
}

std::string format_day(Day day) {
    const year_month_day date(day);
    return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string format_time(Time time) {
    return fmt::format("{:%F %T}", local_time(time));
}

std::string format_period(const Period& period) {
    if (period == Period{})
        return "";
    if (period.first == period.last)
        return format_day(period.first);
    return fmt::format("{}..{}", period.has_start() ? format_day(period.first) : "",
                       period.has_end() ? format_day(period.last) : "");
}

} // namespace mortise::ledger
