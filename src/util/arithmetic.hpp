// Arithmetic on numbers that users choose: an absurd request must stay absurd, not wrap around.
#pragma once

#include <cstdint>
#include <limits>

namespace mortise {

/// More than any cluster has of anything, and small enough to add up.
inline constexpr std::uint64_t absurd_count = std::numeric_limits<std::uint32_t>::max();

constexpr std::uint64_t times(std::uint64_t left, std::uint64_t right) {
    std::uint64_t product = 0;
    return __builtin_mul_overflow(left, right, &product) ? std::numeric_limits<std::uint64_t>::max()
                                                         : product;
}

constexpr std::uint64_t divide_up(std::uint64_t total, std::uint64_t parts) {
    return total / parts + (total % parts != 0 ? 1 : 0);
}

/// For a count whose zero means "not given".
constexpr std::uint64_t or_one(std::uint64_t count) {
    return count > 0 ? count : 1;
}

/// What is left of `total` after `part`, if anything.
constexpr std::uint64_t beyond(std::uint64_t total, std::uint64_t part) {
    return total > part ? total - part : 0;
}

constexpr double real(std::uint64_t count) {
    return static_cast<double>(count);
}

} // namespace mortise
