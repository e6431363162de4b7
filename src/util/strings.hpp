// Small string helpers shared by parsers and messages.
#pragma once

#include <fmt/ranges.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace mortise {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trim(std::string_view text);

/// The non-empty pieces between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The same, but never within () or [].
std::vector<std::string_view> split_outside_brackets(std::string_view text,
                                                     std::string_view separators);

/// Whether it is an item of a list with commas or blanks.
bool is_among(std::string_view list, std::string_view word);

/// Removes the first line from `text`, and returns it.
std::string_view take_line(std::string_view& text);

/// An editor on Windows may start a file with one.
std::string_view without_byte_order_mark(std::string_view text);

template <typename Range>
std::string joined(const Range& items, std::string_view separator) {
    return fmt::format("{}", fmt::join(items, separator));
}

/// A line must not be cut before such a byte of UTF-8.
inline bool continues_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
}

/// Decimal digits and nothing else; empty if they overflow.
std::optional<std::uint64_t> parse_count(std::string_view text);

/// "3-7", or "3" for both ends. Empty unless it is that, and rises.
std::optional<std::pair<std::uint64_t, std::uint64_t>> parse_range(std::string_view text);

/// A finite number, such as "2.5" or "1e6", and nothing else.
std::optional<double> parse_real(std::string_view text);

/// Throws unless `text` is 1 to 64 letters, digits, '-', '_' and '.'.
std::string checked_word(std::string_view text);

/// Throws unless `text` is an absolute path that is safe in slurm.conf.
std::string plain_path(std::string_view text);

/// "1 core", "2 cores".
std::string counted(std::uint64_t count, std::string_view noun);

/// Control characters replaced, so that a user's text cannot drive a terminal or forge a log line.
std::string printable(std::string_view text);

/// Printable, in quotes, and cut short if it would swamp a message.
std::string quote(std::string_view text);

/// The candidate fewest edits away from `word`. There must be one.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// The same, but only if it could be a slip of the hand.
std::optional<std::string> near_miss(std::string_view word,
                                     const std::vector<std::string>& candidates);

/// One word to sh and csh alike.
std::string shell_word(std::string_view word);
std::string shell_words(const std::vector<std::string>& words);

/// "0-2,5" as numbers, for ranges that Slurm wrote.
std::vector<unsigned> numbers_in(std::string_view ranges);

/// The reverse.
std::string as_ranges(const std::set<unsigned>& numbers);

/// Bytes as lower-case hex digits.
std::string hex(std::string_view bytes);

} // namespace mortise
