#include "budget/ledger/grant_sheet.hpp"

#include "budget/ledger/csv.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace mortise::ledger {
namespace {

constexpr std::size_t longest_note = 500;

enum Column : std::size_t { project, pool, amount, period, from, until, carry_over, note, columns };

/// Without blanks, dashes and underscores. The first is the one that messages use.
constexpr std::array<std::string_view, columns> headings{"project account",
                                                         "pool",
                                                         "amount",
                                                         "period quarter",
                                                         "from start startdate",
                                                         "until to end enddate expires",
                                                         "carry_over carryover",
                                                         "note notes comment"};

std::optional<Column> column_named(std::string_view heading) {
    std::string word = lower_case(trim(heading.substr(0, heading.find('('))));
    std::erase_if(word,
                  [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
    for (std::size_t column = 0; column < columns; ++column)
        if (std::ranges::count(split(headings.at(column), " "), word) > 0)
            return static_cast<Column>(column);
    return std::nullopt;
}

bool is_header(const CsvRow& row) {
    return std::ranges::all_of(std::array{project, pool, amount}, [&](Column needed) {
        return std::ranges::count(row.cells, needed, column_named) > 0;
    });
}

bool is_yes(std::string_view text) {
    const std::string word = lower_case(text);
    const auto among = [&](std::string_view words) {
        return std::ranges::count(split(words, " "), word) > 0;
    };
    if (!word.empty() && !among("yes y true 1 x no n false 0 none"))
        throw Error("{} is not an answer to carry_over: write yes or no", quote(text));
    return among("yes y true 1 x");
}

std::string name_of(Column column) {
    return std::string(split(headings.at(column), " ").front());
}

bool could_be_a_term(std::string_view cell) {
    try {
        return lower_case(cell) == "yes" || lower_case(cell) == "true" ||
               parse_period(cell) != Period{};
    } catch (const Error&) {
        return false;
    }
}

class Sheet {
public:
    Sheet(const CsvRow& header, char separator) : header_(header.cells), separator_(separator) {
        for (const std::string& heading : header_) {
            const auto column = column_named(heading);
            if (column && std::ranges::count(layout_, column) > 0)
                throw Error("line {}: {} is a second column for {}: keep one", header.line,
                            quote(heading), name_of(*column));
            layout_.push_back(column);
        }
    }

    [[nodiscard]] Grant grant_in(const CsvRow& row) const {
        if (row.is_unclosed)
            throw Error("a quote is never closed: add its second \"");
        std::array<std::string_view, columns> cell;
        for (std::size_t position = 0; position < row.cells.size(); ++position)
            if (const auto column = position < layout_.size() ? layout_[position] : std::nullopt)
                cell.at(*column) = row.cells[position];
            else if (!row.cells[position].empty())
                check_ignorable(position, row.cells[position]);
        for (const Column needed : {project, pool, amount})
            if (cell.at(needed).empty())
                throw Error("the {} is missing: fill it in, or remove the row", name_of(needed));
        const Period valid = parse_period(cell[period], cell[from], cell[until]);
        return {{lower_case(cell[project]), lower_case(cell[pool])},
                {{valid, is_yes(cell[carry_over]) && valid.has_end()},
                 parse_amount(cell[amount], separator_ == ';')},
                checked_note(cell[note]),
                row.line};
    }

private:
    /// To pass over a misspelt "until" would grant for ever.
    void check_ignorable(std::size_t position, const std::string& cell) const {
        if (position >= header_.size() || header_[position].empty())
            throw Error(
                "{} stands under no heading: remove it, or put a value that has a {} in quotes",
                quote(cell), quote({&separator_, 1}));
        if (could_be_a_term(cell))
            throw Error("{} stands in the unknown column {}; did you mean {}? Rename the column, "
                        "or remove it",
                        quote(cell), quote(header_[position]),
                        quote(nearest(header_[position], {name_of(period), name_of(from),
                                                          name_of(until), name_of(carry_over)})));
    }

    std::vector<std::string> header_;
    char separator_;
    std::vector<std::optional<Column>> layout_;
};

std::vector<Grant> grants_in(const Sheet& sheet, std::span<const CsvRow> rows) {
    if (rows.empty() || rows.size() > most_grants)
        throw Error("the sheet has {} below its header: import from 1 to {} at a time",
                    counted(rows.size(), "row"), most_grants);
    std::vector<Grant> grants;
    std::vector<std::string> faults;
    for (const CsvRow& row : rows)
        try {
            grants.push_back(sheet.grant_in(row));
        } catch (const Error& error) {
            faults.push_back(fmt::format("line {}: {}", row.line, error.what()));
        }
    refuse_rows(faults);
    return grants;
}

} // namespace

void refuse_rows(std::vector<std::string> faults) {
    if (faults.size() > most_faults_shown) {
        faults[most_faults_shown] = "and there are more";
        faults.resize(most_faults_shown + 1);
    }
    if (!faults.empty())
        throw Error("{}", fmt::join(faults, "\n"));
}

std::string checked_note(std::string_view text) {
    std::string note = printable(joined(split(text, " \t\r\n"), " "));
    if (note.size() > longest_note)
        throw Error("the note {} is longer than the limit of {} bytes", quote(note), longest_note);
    try {
        std::ignore = nlohmann::json(note).dump();
    } catch (const nlohmann::json::type_error&) {
        throw Error("the note is not in UTF-8: save a sheet as \"CSV UTF-8\"");
    }
    return note;
}

std::vector<Grant> parse_grant_sheet(std::string_view text) {
    if (text.find('\0') != std::string_view::npos)
        throw Error("the file is a workbook, or in UTF-16: save it as \"CSV UTF-8\"");
    if (constexpr std::string_view byte_order_mark = "\ufeff"; text.starts_with(byte_order_mark))
        text.remove_prefix(byte_order_mark.size());
    for (const char separator : {',', ';', '\t', '|'}) {
        const std::vector<CsvRow> rows = parse_csv(text, separator);
        if (const auto header = std::ranges::find_if(rows, is_header); header != rows.end())
            return grants_in(Sheet(*header, separator), {header + 1, rows.end()});
    }
    throw Error("no row has the headings project, pool and amount: add one above the grants");
}

} // namespace mortise::ledger
