#include "pbs/core/values.hpp"

#include "pbs/core/failure.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

#include <algorithm>
#include <array>

namespace mortise::pbs {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view size_prefixes = "kmgtpe";
constexpr std::uint64_t most_bytes = 1ULL << 62U;
constexpr std::uint64_t most_seconds = 3650ULL * 86400;
constexpr std::int64_t highest_index = 4'000'000; // Slurm's own limit

bool is_digits(std::string_view text) {
    return text.find_first_not_of(digits) == std::string_view::npos;
}

/// Empty if the calendar has no such day.
std::optional<std::time_t> moment_of(std::tm wanted) {
    std::tm found = wanted;
    found.tm_isdst = -1;
    const std::time_t moment = std::mktime(&found);
    return found.tm_mday == wanted.tm_mday ? std::optional(moment) : std::nullopt;
}

/// Advances the unit above the `given` fields (minute, hour, day, month) until `now` is reached.
std::optional<std::time_t> next_moment(std::tm date, std::size_t given, std::time_t now) {
    constexpr int most_tries = 9; // the longest wait for a 29th of February
    for (int tries = 0; tries < most_tries; ++tries) {
        if (const auto moment = moment_of(date); moment && *moment >= now)
            return moment;
        ++(given == 2 ? date.tm_mday : given == 3 ? date.tm_mon : date.tm_year);
        if (given == 2)
            timegm(&date); // carries the day into the next month
    }
    return std::nullopt;
}

} // namespace

std::int64_t parse_number(std::string_view what, std::string_view text, std::int64_t least,
                          std::int64_t most) {
    const bool has_sign = text.starts_with('-') || text.starts_with('+');
    const auto size = parse_count(text.substr(has_sign ? 1 : 0));
    if (size && *size <= most_bytes) {
        const auto number = static_cast<std::int64_t>(*size) * (text.starts_with('-') ? -1 : 1);
        if (number >= least && number <= most)
            return number;
    }
    throw Failure(Code::bad_value, "{} is {}: give a whole number from {} to {}", what, quote(text),
                  least, most);
}

std::uint64_t parse_bytes(std::string_view text) {
    const std::string spelling = lower_case(text);
    const auto end = std::min(spelling.find_first_not_of(digits), spelling.size());
    std::string_view suffix = std::string_view(spelling).substr(end);
    std::uint64_t unit = suffix.ends_with('w') ? 8 : 1;
    if (suffix.ends_with('w') || suffix.ends_with('b'))
        suffix.remove_suffix(1);
    const auto power = suffix.size() == 1 ? size_prefixes.find(suffix[0]) : std::string_view::npos;
    if (end == 0 || (!suffix.empty() && power == std::string_view::npos))
        throw Failure(Code::bad_value,
                      "{} is not a size: give a whole number with kb, mb, gb or tb, as in 1500mb",
                      quote(text));
    if (!suffix.empty())
        unit <<= 10 * (power + 1);
    const std::uint64_t bytes = times(parse_count(text.substr(0, end)).value_or(UINT64_MAX), unit);
    if (bytes > most_bytes)
        throw Failure(Code::bad_value, "{} is more than the limit of 4eb", quote(text));
    return bytes;
}

std::string format_bytes(std::uint64_t bytes) {
    std::size_t power = 0;
    for (; bytes > 0 && bytes % 1024 == 0; ++power)
        bytes /= 1024;
    return fmt::format("{}{}b", bytes, power > 0 ? size_prefixes.substr(power - 1, 1) : "");
}

std::chrono::seconds parse_time(std::string_view text) {
    constexpr std::array<std::uint64_t, 4> units{1, 60, 3600, 86400};
    const std::string_view whole = text.substr(0, text.find('.'));
    const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
    const auto fields = split(whole, ":");
    if (fields.size() > units.size() || !is_digits(fraction) ||
        std::ssize(fields) != std::ranges::count(whole, ':') + 1 ||
        !std::ranges::all_of(fields, is_digits))
        throw Failure(Code::bad_value,
                      "{} is not a time: give hours:minutes:seconds, as in 1:30:00", quote(text));
    std::uint64_t seconds = fraction.find_first_not_of('0') != std::string_view::npos ? 1 : 0;
    for (std::size_t place = 0; place < fields.size(); ++place) {
        const auto count = parse_count(fields[fields.size() - 1 - place]).value_or(UINT64_MAX);
        seconds += std::min(count, most_seconds + 1) * units.at(place);
    }
    if (seconds > most_seconds)
        throw Failure(Code::over_limit, "{} is more than the limit of ten years", quote(text));
    return std::chrono::seconds(seconds);
}

std::string format_time(std::chrono::seconds time) {
    const auto seconds = time.count();
    return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::time_t parse_date(std::string_view text, std::time_t now) {
    const auto refuse = [&] {
        return Failure(Code::bad_value,
                       "{} is not a date: give [[[[CC]YY]MM]DD]hhmm[.SS], as in 1730", quote(text));
    };
    const std::string_view whole = text.substr(0, text.find('.'));
    const std::string_view rest = text.substr(whole.size());
    if (whole.size() < 4 || whole.size() > 12 || whole.size() % 2 != 0 ||
        (!rest.empty() && rest.size() != 3))
        throw refuse();
    const auto number = [&](std::string_view pair, std::uint64_t least, std::uint64_t most) {
        const auto value = parse_count(pair);
        if (!value || *value < least || *value > most)
            throw refuse();
        return static_cast<int>(*value);
    };
    const auto field = [&](std::size_t from_end, std::uint64_t least, std::uint64_t most) {
        return number(whole.substr(whole.size() - 2 * from_end, 2), least, most);
    };
    std::tm date = local_time(now);
    date.tm_sec = rest.empty() ? 0 : number(rest.substr(1), 0, 59);
    date.tm_min = field(1, 0, 59);
    date.tm_hour = field(2, 0, 23);
    const std::size_t given = whole.size() / 2;
    date.tm_mday = given >= 3 ? field(3, 1, 31) : date.tm_mday;
    date.tm_mon = given >= 4 ? field(4, 1, 12) - 1 : date.tm_mon;
    if (given >= 5)
        date.tm_year = field(5, 0, 99) + 100 * ((given == 6 ? field(6, 19, 99) : 20) - 19);

    const auto moment = given >= 5 ? moment_of(date) : next_moment(date, given, now);
    if (!moment)
        throw refuse();
    return *moment;
}

IndexRanges parse_ranges(std::string_view text) {
    const auto percent = text.find('%');
    std::vector<std::string> ranges;
    for (const std::string_view item : split(text.substr(0, percent), ", ")) {
        const std::string_view span = item.substr(0, item.find(':'));
        const auto first =
            parse_number("an index", span.substr(0, span.find('-')), 0, highest_index);
        const auto last = parse_number("the end of a range", span.substr(span.find('-') + 1), first,
                                       highest_index);
        ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
        if (span.size() < item.size() && first < last)
            ranges.back() += fmt::format(
                ":{}", parse_number("the step", item.substr(span.size() + 1), 1, highest_index));
    }
    if (ranges.empty())
        throw Failure(Code::bad_value, "{} names no index: give some, as in 1-10%2", quote(text));
    return {joined(ranges, ","),
            percent == std::string_view::npos
                ? 0
                : static_cast<std::uint32_t>(parse_number(
                      "the limit after %", text.substr(percent + 1), 1, highest_index))};
}

} // namespace mortise::pbs
