#include "budget/ledger/csv.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <utility>

namespace mortise::ledger {
namespace {

/// RFC 4180, as spreadsheets bend it: any line end, blanks around a cell, and a stray quote as
/// text.
class CsvReader {
public:
    CsvReader(std::string_view text, char separator) : rest_(text), ends_{separator, '\r', '\n'} {}

    [[nodiscard]] bool is_done() const { return rest_.empty(); }

    CsvRow next_row() {
        CsvRow row;
        do {
            std::string cell;
            while (take(" "))
                ;
            if (take("\"") && !take_quoted(cell))
                return {.is_unclosed = true};
            const std::string_view plain = rest_.substr(0, rest_.find_first_of(ends_));
            rest_.remove_prefix(plain.size());
            row.cells.emplace_back(trim(cell.append(plain)));
        } while (take(ends_.substr(0, 1)));
        row.line = line_;
        take_line_end();
        return row;
    }

private:
    bool take(std::string_view start) {
        const bool is_there = rest_.starts_with(start);
        rest_.remove_prefix(is_there ? start.size() : 0);
        return is_there;
    }

    bool take_line_end() {
        const bool is_there = take("\r\n") || take("\r") || take("\n");
        line_ += is_there ? 1 : 0;
        return is_there;
    }

    /// False if the text ends first.
    bool take_quoted(std::string& cell) {
        while (!rest_.empty())
            if (take("\"\""))
                cell += '"';
            else if (take("\""))
                return true;
            else if (take_line_end())
                cell += '\n';
            else
                cell += std::exchange(rest_, rest_.substr(1)).front();
        return false;
    }

    std::string_view rest_;
    std::string ends_; ///< of a cell, the separator first
    unsigned line_ = 1;
};

} // namespace

std::vector<CsvRow> parse_csv(std::string_view text, char separator) {
    std::vector<CsvRow> rows;
    for (CsvReader reader(text, separator); !reader.is_done();) {
        CsvRow row = reader.next_row();
        if (row.is_unclosed)
            row.line = rows.empty() ? 1 : rows.back().line + 1;
        if (row.is_unclosed || !std::ranges::all_of(row.cells, &std::string::empty))
            rows.push_back(std::move(row));
    }
    return rows;
}

std::string csv_text(std::string_view text) {
    std::string safe = printable(text);
    if (trim(safe).find_first_of("=+-@") == 0)
        safe.insert(safe.begin(), '\'');
    if (safe.find_first_of(",;\"") == std::string::npos)
        return safe;
    std::string quoted = "\"";
    for (const char letter : safe)
        quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

} // namespace mortise::ledger
