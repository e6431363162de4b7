// Sizes, times, dates and array ranges in TORQUE's spellings. Parsers throw a Failure.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

namespace mortise::pbs {

/// A whole number within bounds. `what` names it in the complaint.
std::int64_t parse_number(std::string_view what, std::string_view text, std::int64_t least,
                          std::int64_t most);

/// "4g", "4GB", "512kw"; without a suffix, bytes.
std::uint64_t parse_bytes(std::string_view text);
std::string format_bytes(std::uint64_t bytes);

/// "600", "10:00", "48:00:00", "1:00:00:00". A fraction of a second is rounded up.
std::chrono::seconds parse_time(std::string_view text);
/// "48:00:00".
std::string format_time(std::chrono::seconds time);

/// "[[[[CC]YY]MM]DD]hhmm[.SS]" in local time. What is left out makes it the next such moment.
std::time_t parse_date(std::string_view text, std::time_t now);

struct IndexRanges {
    std::string indices;           ///< "1,10,50-100:2", as Slurm reads them too
    std::uint32_t running_at_once; ///< zero for no limit
};

/// "1,10,50-100%5", or with PBS Pro's steps, "1-9:2".
IndexRanges parse_ranges(std::string_view text);

} // namespace mortise::pbs
