#include "util/units.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace mortise {
namespace {

constexpr double longest_duration = 365.0 * 24 * 3600; // Slurm treats more as unlimited

struct Unit {
    std::string_view spellings;
    double factor;
};

constexpr std::array<Unit, 4> size_units{
    {{"k kb kib", 1.0 / 1024}, {"m mb mib", 1}, {"g gb gib", 1024}, {"t tb tib", 1024.0 * 1024}}};

constexpr std::array<Unit, 5> time_units{{{"s sec secs second seconds", 1},
                                          {"m min mins minute minutes", 60},
                                          {"h hr hrs hour hours", 3600},
                                          {"d day days", 86400},
                                          {"w week weeks", 604800}}};

std::string_view take(std::string_view& rest, std::string_view characters) {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
    rest = trim(rest.substr(taken.size()));
    return taken;
}

/// Consumes a number and its unit from the front of `rest`.
std::optional<double> take_quantity(std::string_view& rest, std::span<const Unit> units) {
    const std::string_view digits = take(rest, "0123456789.");
    const std::string_view spelling = take(rest, "abcdefghijklmnopqrstuvwxyz");
    const auto number = parse_real(digits);
    if (!number)
        return std::nullopt;
    for (const Unit& unit : units)
        if (is_among(unit.spellings, spelling))
            return *number * unit.factor;
    return std::nullopt;
}

std::optional<double> seconds_in_words(std::string_view rest) {
    double total = 0;
    do {
        const auto part = take_quantity(rest, time_units);
        if (!part)
            return std::nullopt;
        total += *part;
    } while (!rest.empty());
    return total;
}

/// H:MM:SS, or Slurm's D-H[:MM[:SS]]. Without days, two fields could be hours or minutes first.
std::optional<double> seconds_on_clock(std::string_view text) {
    const auto fields = split(text, "-:");
    const auto colons = static_cast<std::size_t>(std::ranges::count(text, ':'));
    const bool has_days = text.find('-') < text.find(':');
    if (fields.size() != colons + (has_days ? 2 : 1) || colons > 2 || (!has_days && colons != 2) ||
        std::ranges::count(text, '-') != (has_days ? 1 : 0))
        return std::nullopt;
    constexpr std::array<double, 4> factors{86400, 3600, 60, 1};
    double total = 0;
    std::size_t place = has_days ? 0 : 1;
    for (const std::string_view field : fields) {
        const auto value = parse_count(field);
        if (!value || (place >= 2 && *value >= 60))
            return std::nullopt;
        total += static_cast<double>(*value) * factors.at(place++);
    }
    return total;
}

} // namespace

Mebibytes parse_size(std::string_view text) {
    const std::string lower = lower_case(trim(text));
    if (parse_count(lower))
        throw Error(R"({} has no unit: write "{}MiB" or "{}GiB")", quote(text), lower, lower);
    std::string_view rest = lower;
    const auto size = take_quantity(rest, size_units);
    if (!size || !rest.empty())
        throw Error(R"({} is not a size: write a number and a unit, such as "64GiB" or "1.5T")",
                    quote(text));
    if (*size < 1 || *size > largest_size)
        throw Error("{} is out of range: write a size from 1MiB to 1024TiB", quote(text));
    return static_cast<Mebibytes>(*size);
}

std::string format_size(Mebibytes size) {
    constexpr Mebibytes step = 1024;
    if (size == 0 || size % step != 0)
        return fmt::format("{}MiB", size);
    if (size % (step * step) != 0)
        return fmt::format("{}GiB", size / step);
    return fmt::format("{}TiB", size / (step * step));
}

std::chrono::seconds parse_duration(std::string_view text) {
    const std::string lower = lower_case(trim(text));
    if (parse_count(lower))
        throw Error(R"({} has no unit: write "{}m" or "{}h")", quote(text), lower, lower);
    if (std::ranges::count(lower, ':') == 1 && lower.find('-') == std::string::npos)
        throw Error(R"({} could be hours and minutes, or minutes and seconds: write all three, )"
                    R"(such as "6:00:00")",
                    quote(text));
    const auto seconds = lower.find_first_of(":-") == std::string::npos ? seconds_in_words(lower)
                                                                        : seconds_on_clock(lower);
    if (!seconds)
        throw Error(R"({} is not a time: write it like "90m", "6:00:00" or "2-00:00:00")",
                    quote(text));
    if (*seconds < 1 || *seconds > longest_duration)
        throw Error("{} is out of range: write a time from 1 second to 365 days", quote(text));
    return std::chrono::seconds(std::llround(*seconds));
}

std::string format_duration(std::chrono::seconds duration) {
    const auto total = duration.count();
    const auto days = total / 86400;
    const auto hours = total / 3600 % 24;
    const std::string rest = fmt::format("{:02}:{:02}", total / 60 % 60, total % 60);
    return days > 0 ? fmt::format("{}-{:02}:{}", days, hours, rest)
                    : fmt::format("{}:{}", hours, rest);
}

std::tm local_time(std::time_t time) {
    std::tm parts{};
    localtime_r(&time, &parts);
    return parts;
}

} // namespace mortise
