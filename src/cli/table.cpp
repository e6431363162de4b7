#include "cli/table.hpp"

#include "site/text.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

namespace mortise::cli {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_last_column = 12;

bool wants_colour() {
    const char* no_colour = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t screen_width() {
    winsize size{};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : std::string::npos;
}

std::string painted(const std::string& text, Tone tone) {
    constexpr std::array codes{"", "1", "32", "33", "31"};
    return tone == Tone::plain || text.empty()
               ? text
               : fmt::format("\033[{}m{}\033[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

} // namespace

Row heading(std::initializer_list<const char*> titles) {
    Row row;
    for (const char* title : titles)
        row.push_back({title, Tone::heading});
    return row;
}

void print_table(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths;
    std::set<std::size_t> of_numbers;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].text.size());
            if (row[column].is_number)
                of_numbers.insert(column);
        }
    }
    const bool colour = wants_colour();
    const std::size_t screen = screen_width();
    for (const Row& row : rows) {
        std::string line;
        std::size_t start = 0;  // of this column
        std::size_t filled = 0; // where the text so far ends
        for (std::size_t column = 0; column < row.size(); start += widths[column++] + gap) {
            std::string text = printable(row[column].text);
            if (of_numbers.contains(column))
                text.insert(0, widths[column] - text.size(), ' ');
            const std::size_t room = std::max(screen, start + narrowest_last_column) - start;
            if (column + 1 == widths.size() && text.size() > room)
                text = fmt::format("{:.{}}...", text, room - 3);
            if (text.empty())
                continue;
            line += std::string(start - filled, ' ') +
                    (colour ? painted(text, row[column].tone) : text);
            filled = start + text.size();
        }
        fmt::print("{}\n", line);
    }
}

void print_paragraph(const std::string& text, Tone tone, const std::string& lead) {
    const std::string safe = printable(text);
    const std::size_t room =
        std::max(screen_width(), lead.size() + narrowest_last_column) - lead.size();
    std::vector<std::string> lines;
    for (const std::string_view word : split(safe, " "))
        if (lines.empty() || lines.back().size() + 1 + word.size() > room)
            lines.emplace_back(word);
        else
            lines.back().append(" ").append(word);
    for (const std::string& line : lines)
        fmt::print("{:{}}{}\n", &line == &lines.front() ? lead : "", lead.size(),
                   wants_colour() ? painted(line, tone) : line);
}

} // namespace mortise::cli
