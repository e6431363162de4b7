// Sizes and times as people write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

namespace mortise {

/// Slurm's unit of memory, which it spells "M".
using Mebibytes = std::uint64_t;

inline constexpr Mebibytes largest_size = 1U << 30U; ///< 1 PiB

constexpr double gibibytes(Mebibytes size) {
    return static_cast<double>(size) / 1024;
}

/// "64GiB", "64G", "64 GB", "1.5T". Every unit is a power of 1024, as in Slurm.
Mebibytes parse_size(std::string_view text);

/// The largest unit that is exact: "64GiB", "1500MiB".
std::string format_size(Mebibytes size);

/// "90m", "1h 30min", "6:00:00", "2-00:00:00".
std::chrono::seconds parse_duration(std::string_view text);

/// "6:00:00" or "2-00:00:00", which Slurm reads too.
std::string format_duration(std::chrono::seconds duration);

std::tm local_time(std::time_t time);

} // namespace mortise
