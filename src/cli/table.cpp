#include "cli/table.hpp"

#include "cli/text_width.hpp"
#include "util/strings.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace mortise::cli {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_text = 6;
constexpr std::size_t narrowest_paragraph = 12;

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

struct Column {
    std::size_t position = 0;
    std::size_t width = 0;
    bool of_numbers = false;
};

std::vector<Column> columns_of(const std::vector<Row>& rows) {
    std::vector<Column> columns;
    for (const Row& row : rows)
        for (std::size_t position = 0; position < row.size(); ++position) {
            Column& column = position < columns.size() ? columns[position]
                                                       : columns.emplace_back(Column{position});
            column.width = std::max(column.width, width_of(printable(row[position].text)));
            column.of_numbers |= row[position].is_number;
        }
    return columns;
}

void fit_to_screen(std::vector<Column>& columns, const Row& titles,
                   const std::vector<std::string>& dispensable) {
    const auto is_too_wide = [&, screen = screen_width()] {
        return std::accumulate(columns.begin(), columns.end(), gap * (columns.size() - 1),
                               [](std::size_t sum, const Column& column) {
                                   return sum + column.width;
                               }) > screen;
    };
    for (const std::string& title : dispensable)
        if (is_too_wide())
            std::erase_if(columns, [&](const Column& column) {
                return titles.at(column.position).text == title;
            });
    while (is_too_wide()) {
        Column& widest = *std::ranges::max_element(
            columns, {}, [](const Column& column) { return column.of_numbers ? 0 : column.width; });
        if (widest.of_numbers || widest.width <= narrowest_text)
            return;
        --widest.width;
    }
}

} // namespace

Row heading(std::initializer_list<const char*> titles) {
    Row row;
    for (const char* title : titles)
        row.push_back({title, Tone::heading});
    return row;
}

void print_table(const std::vector<Row>& rows, const std::vector<std::string>& dispensable) {
    if (rows.empty())
        return;
    std::vector<Column> columns = columns_of(rows);
    fit_to_screen(columns, rows.front(), dispensable);
    const bool colour = wants_colour();
    for (const Row& row : rows) {
        std::string line;
        std::size_t blanks = 0; // which are owed only if more text follows
        for (const auto& [position, width, of_numbers] : columns) {
            std::string text = position < row.size() ? printable(row[position].text) : "";
            if (width_of(text) > width)
                text = fmt::format("{}...", cut_to_width(text, width - 3));
            const std::size_t spare = width - std::min(width, width_of(text));
            if (!text.empty()) {
                line.append(blanks + (of_numbers ? spare : 0), ' ');
                line += colour ? painted(text, row[position].tone) : text;
                blanks = 0;
            }
            blanks += gap + (of_numbers && !text.empty() ? 0 : spare);
        }
        fmt::print("{}\n", line);
    }
}

void print_paragraph(const std::string& text, Tone tone, const std::string& lead) {
    const std::string safe = printable(text);
    const std::size_t room =
        std::max(screen_width(), lead.size() + narrowest_paragraph) - lead.size();
    std::vector<std::string> lines;
    for (const std::string_view word : split(safe, " "))
        if (lines.empty() || width_of(lines.back()) + 1 + width_of(word) > room)
            lines.emplace_back(word);
        else
            lines.back().append(" ").append(word);
    for (const std::string& line : lines)
        fmt::print("{:{}}{}\n", &line == &lines.front() ? lead : "", lead.size(),
                   wants_colour() ? painted(line, tone) : line);
}

} // namespace mortise::cli
