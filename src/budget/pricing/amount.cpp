#include "budget/pricing/amount.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <cmath>

namespace mortise {
namespace {

/// Without the marks between its thousands. Empty if they stand elsewhere.
std::string ungrouped(std::string_view whole, char mark) {
    const auto groups = split(whole, std::string(1, mark));
    const bool regular =
        std::ssize(groups) == std::ranges::count(whole, mark) + 1 && groups.front().size() <= 3 &&
        std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; });
    return regular ? joined(groups, "") : "";
}

/// With a point for its decimal mark, and no other.
std::string plain_number(std::string number, bool among_decimal_commas) {
    for (const std::string_view gap : {"\u00a0", "\u202f", "\u2019", "'"})
        for (auto at = number.find(gap); at != std::string::npos; at = number.find(gap))
            number.replace(at, gap.size(), 1, ' ');
    auto mark = number.find_last_of(".,");
    if (mark != std::string::npos && std::ranges::count(number, number[mark]) > 1)
        mark = std::string::npos;
    std::string whole = number.substr(0, mark);
    const std::string fraction = mark == std::string::npos ? "" : number.substr(mark + 1);
    if (const auto group = whole.find_first_of("., "); group != std::string::npos) {
        whole = ungrouped(whole, whole[group]);
        if (whole.empty())
            return "";
    } else if (fraction.size() == 3 && parse_count(fraction) && whole.size() <= 3 &&
               parse_count(whole) > 0U && (number[mark] == ',' || among_decimal_commas)) {
        throw Error("{0} could be {1}{2}, or {1} and a fraction: write {1}{2} or {1}.{2}0",
                    quote(number), whole, fraction);
    }
    return fraction.empty() ? whole : whole + "." + fraction;
}

} // namespace

Amount from_units(double units) {
    return units < in_units(largest_amount) ? std::llround(units * one_unit) : largest_amount;
}

double in_units(Amount amount) {
    return static_cast<double>(amount) / one_unit;
}

Amount capped_sum(Amount left, Amount right) {
    return std::min(left + right, largest_total);
}

Amount capped_product(Amount amount, std::uint64_t factor) {
    Amount product = 0;
    return __builtin_mul_overflow(amount, factor, &product) ? largest_total
                                                            : std::min(product, largest_total);
}

Amount parse_amount(std::string_view text, bool among_decimal_commas) {
    const std::string number(trim(text));
    if (number.starts_with('-') || number.starts_with("\u2212") || number.starts_with('('))
        throw Error("{} is negative: give an amount above zero, or take some back with "
                    "`mortise correct`",
                    quote(number));
    const auto units = parse_real(
        plain_number(number.substr(number.starts_with('+') ? 1 : 0), among_decimal_commas));
    if (!units)
        throw Error("{} is not an amount: write a number in the pool's unit, such as 1500 or 2.5",
                    quote(number));
    if (*units > in_units(largest_amount) || from_units(*units) <= 0)
        throw Error("{} is out of range: give an amount above zero, up to {}", quote(number),
                    format_amount(largest_amount));
    return from_units(*units);
}

std::string format_amount(Amount amount, int decimals) {
    while (amount != 0 && std::abs(in_units(amount)) < std::pow(10, -decimals))
        ++decimals;
    std::string text = fmt::format("{:.{}f}", in_units(amount), decimals);
    if (decimals > 0) {
        text.erase(text.find_last_not_of('0') + 1);
        if (text.ends_with('.'))
            text.pop_back();
    }
    return text;
}

} // namespace mortise
