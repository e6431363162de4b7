#include "budget/ledger/csv.hpp"

#include "util/strings.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>

namespace mortise::ledger {
namespace {

struct Reading {
    std::vector<CsvRow> rows;
    CsvRow row{.line = 1};
};

void end_cell(void* text, std::size_t size, void* reading) {
    static_cast<Reading*>(reading)->row.cells.emplace_back(
        size == 0 ? "" : trim({static_cast<const char*>(text), size}));
}

void end_row(int /*terminator*/, void* state) {
    auto& [rows, row] = *static_cast<Reading*>(state);
    if (!std::ranges::all_of(row.cells, &std::string::empty))
        rows.push_back(row);
    row.cells.clear();
}

} // namespace

std::vector<CsvRow> parse_csv(std::string_view text, char separator) {
    csv_parser parser{};
    csv_init(&parser, 0);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
    csv_set_delim(&parser, static_cast<unsigned char>(separator));
    csv_set_space_func(&parser, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
    csv_set_blk_size(&parser, text.size() + 1); // or it would grow its buffer in small steps

    Reading reading;
    for (; !text.empty(); ++reading.row.line) {
        const auto end = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view line =
            text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
        csv_parse(&parser, line.data(), line.size(), end_cell, end_row, &reading);
        text.remove_prefix(line.size());
    }
    --reading.row.line;
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, end_cell, end_row, &reading) != 0)
        reading.rows.push_back(
            {.line = reading.rows.empty() ? 1 : reading.rows.back().line + 1, .is_unclosed = true});
    return std::move(reading.rows);
}

std::string csv_text(std::string_view text) {
    std::string safe = printable(text);
    if (trim(safe).find_first_of("=+-@") == 0)
        safe.insert(safe.begin(), '\'');
    if (safe.find_first_of(",;\"") == std::string::npos)
        return safe;
    std::string quoted(csv_write(nullptr, 0, safe.data(), safe.size()), '\0');
    csv_write(quoted.data(), quoted.size(), safe.data(), safe.size());
    return quoted;
}

} // namespace mortise::ledger
