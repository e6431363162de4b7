#include "util/strings.hpp"

#include "util/error.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <numeric>
#include <system_error>

namespace mortise {
namespace {

constexpr std::size_t longest_quotation = 80;

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

bool is_plain_to_shell(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-+=:,./@%").find(letter) != std::string_view::npos;
}

} // namespace

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& letter : result)
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    return result;
}

std::string upper_case(std::string_view text) {
    std::string result(text);
    for (char& letter : result)
        if (letter >= 'a' && letter <= 'z')
            letter = static_cast<char>(letter - 'a' + 'A');
    return result;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return text.substr(0, 0); // still within the text, for callers that take offsets
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (auto start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const auto end = text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::vector<std::string_view> split_outside_brackets(std::string_view text,
                                                     std::string_view separators) {
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    bool inside = false;
    for (std::size_t at = 0; at <= text.size(); ++at)
        if (at < text.size() && (inside || separators.find(text[at]) == std::string_view::npos)) {
            inside = text[at] == '(' || text[at] == '[' ||
                     (inside && text[at] != ')' && text[at] != ']');
        } else {
            if (at > start)
                pieces.push_back(text.substr(start, at - start));
            start = at + 1;
        }
    return pieces;
}

bool is_among(std::string_view list, std::string_view word) {
    return std::ranges::count(split(list, ", "), word) > 0;
}

std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\ufeff";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
    std::uint64_t value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, value);
    if (failure != std::errc{} || stop != end)
        return std::nullopt;
    return value;
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> parse_range(std::string_view text) {
    const auto dash = text.find('-');
    const auto first = parse_count(trim(text.substr(0, dash)));
    const auto last =
        dash == std::string_view::npos ? first : parse_count(trim(text.substr(dash + 1)));
    if (!first || !last || *first > *last)
        return std::nullopt;
    return std::pair(*first, *last);
}

std::optional<double> parse_real(std::string_view text) {
    double value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, value);
    if (failure != std::errc{} || stop != end || !std::isfinite(value))
        return std::nullopt;
    return value;
}

std::string checked_word(std::string_view text) {
    constexpr std::size_t longest = 64;
    const auto allowed = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
    };
    if (text.empty() || text.size() > longest || !std::ranges::all_of(text, allowed))
        throw Error("{} is not allowed: use 1 to {} letters, digits, '-', '_' or '.'", quote(text),
                    longest);
    return std::string(text);
}

std::string plain_path(std::string_view text) {
    if (!text.starts_with('/') || printable(text) != text ||
        text.find_first_of(" \"\\#,[]") != std::string_view::npos)
        throw Error("{} is not one absolute path without blanks, such as \"/dev/nvidia0\"",
                    quote(text));
    return std::string(text);
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
    std::string result(text);
    for (std::size_t i = 0; i < result.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const bool c1_control = i > 0 && text[i - 1] == '\xc2' && byte >= 0x80 && byte < 0xa0;
        if (c1_control)
            result[i - 1] = '?';
        if (c1_control || byte < 0x20 || byte == 0x7f)
            result[i] = '?';
    }
    return result;
}

std::string quote(std::string_view text) {
    std::size_t end = std::min(text.size(), longest_quotation);
    while (end > 0 && end < text.size() && continues_character(text[end]))
        --end; // inside a UTF-8 character
    return fmt::format("\"{}{}\"", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
    const std::string wanted = lower_case(word.substr(0, longest_quotation));
    // A word that begins a candidate ("cores", "cores_per_socket") is an abbreviation, not a typo.
    return std::ranges::min(candidates, {}, [&](const std::string& candidate) {
        const std::string known = lower_case(candidate);
        const std::size_t edits = edit_distance(wanted, known);
        return known.starts_with(wanted) ? std::min<std::size_t>(edits, 1) : edits;
    });
}

std::optional<std::string> near_miss(std::string_view word,
                                     const std::vector<std::string>& candidates) {
    std::string best = nearest(word, candidates);
    const std::size_t edits =
        edit_distance(lower_case(word.substr(0, longest_quotation)), lower_case(best));
    return edits <= std::clamp<std::size_t>(word.size() / 3, 1, 2) ? std::optional(std::move(best))
                                                                   : std::nullopt;
}

std::string shell_word(std::string_view word) {
    if (!word.empty() && std::ranges::all_of(word, is_plain_to_shell))
        return std::string(word);
    std::string quoted = "'";
    for (const char letter : word)
        if (letter == '\'' || letter == '!') // csh looks for history even within quotes
            quoted += {'\'', '\\', letter, '\''};
        else
            quoted += letter;
    return quoted + "'";
}

std::string shell_words(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words)
        text += (text.empty() ? "" : " ") + shell_word(word);
    return text;
}

std::vector<unsigned> numbers_in(std::string_view ranges) {
    std::vector<unsigned> numbers;
    for (const std::string_view range : split(ranges, ","))
        if (const auto ends = parse_range(range))
            for (auto number = ends->first; number <= ends->second; ++number)
                numbers.push_back(static_cast<unsigned>(number));
    return numbers;
}

std::string as_ranges(const std::set<unsigned>& numbers) {
    std::string text;
    for (const unsigned number : numbers)
        if (!numbers.contains(number - 1))
            text += fmt::format("{}{}", text.empty() ? "" : ",", number);
        else if (!numbers.contains(number + 1))
            text += fmt::format("-{}", number);
    return text;
}

std::string hex(std::string_view bytes) {
    std::string digits;
    for (const char byte : bytes)
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return digits;
}

} // namespace mortise
