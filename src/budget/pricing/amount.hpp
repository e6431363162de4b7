// Amounts of a pool's unit, which are integers.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace mortise {

using Amount = std::int64_t;

/// One core for one second is then a whole amount at any rate of three decimals.
inline constexpr Amount one_unit = 3'600'000;
inline constexpr Amount largest_amount = 100'000'000'000 * one_unit;
/// Sums stop here, so that a few of them can still be added.
inline constexpr Amount largest_total = 5 * largest_amount;

/// By pool. It has no zeros.
using Cost = std::map<std::string, Amount>;

Amount from_units(double units);
double in_units(Amount amount);
Amount capped_sum(Amount left, Amount right);
Amount capped_product(Amount amount, std::uint64_t factor);

/// "1500", "1 500", "1,500.5", "1.500,5", "2e6". It must be above zero. Where commas are decimal
/// marks, as in a sheet with semicolons, "1.500" is as ambiguous as "1,500" is everywhere.
Amount parse_amount(std::string_view text, bool among_decimal_commas = false);

/// "384", "5.343". It takes more decimals than asked rather than show a small amount as zero.
std::string format_amount(Amount amount, int decimals = 3);

} // namespace mortise
