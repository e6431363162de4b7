// CSV, as spreadsheets read and write it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mortise::ledger {

struct CsvRow {
    unsigned line = 0;              ///< on which it ends
    std::vector<std::string> cells; ///< without surrounding blanks
    bool is_unclosed = false;       ///< a quote opens here or below, and takes the rest of the text
};

/// Rows with nothing in them are left out.
std::vector<CsvRow> parse_csv(std::string_view text, char separator);

/// A cell that a spreadsheet will show as this text, and never run as a formula.
std::string csv_text(std::string_view text);

} // namespace mortise::ledger
