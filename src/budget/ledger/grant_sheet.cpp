#include "budget/ledger/grant_sheet.hpp"

#include "budget/ledger/csv.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <regex>

namespace mortise::ledger {
namespace {

constexpr std::size_t longest_note = 500;

enum Column : std::size_t {
    project,
    pool,
    amount,
    period,
    from,
    until,
    carry_over,
    shared,
    note,
    columns
};

/// Without blanks, dashes and underscores. The first is the one that messages use.
constexpr std::array<std::string_view, columns> headings{
    "project account",
    "pool",
    "amount",
    "period quarter",
    "from start startdate validfrom",
    "until to end enddate expires expiry expirydate validuntil validto",
    "carry_over carryover rollover",
    "shared",
    "note notes comment"};

std::optional<Column> column_named(std::string_view heading) {
    std::string word = lower_case(trim(heading.substr(0, heading.find('('))));
    std::erase_if(word,
                  [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
    for (std::size_t column = 0; column < columns; ++column)
        if (is_among(headings.at(column), word))
            return static_cast<Column>(column);
    return std::nullopt;
}

bool is_header(const CsvRow& row) {
    return std::ranges::all_of(std::array{project, pool, amount}, [&](Column needed) {
        return std::ranges::count(row.cells, needed, column_named) > 0;
    });
}

std::string name_of(Column column) {
    return std::string(split(headings.at(column), " ").front());
}

constexpr std::string_view yes_words = "yes y true t on 1 x ✓ ✔ ☑ ja j oui si sí sì sim wahr vrai";

bool is_yes(std::string_view text, Column column) {
    const std::string word = lower_case(text);
    if (!text.empty() && !is_among(yes_words, word) &&
        !is_among("no n false f off 0 none - nein non falsch faux", word))
        throw Error("{} is not an answer to {}: write yes or no", quote(text), name_of(column));
    return is_among(yes_words, word);
}

/// In any spelling, whether or not `parse_period` could be sure of it.
bool looks_like_date(std::string_view cell) {
    static const std::regex date(
        R"((^|[^\d.])\d{1,4}([-./]) ?\d{1,2}\2 ?\d{1,4}($|[^\d.])|^\d{1,2}[-./]\d{2}(\d\d)?$|)"
        R"(^(19|20)\d\d([-./]\d{1,2}|\d{4})?$|^(fy|q[1-4]|h[12])[-/ ']*\d{2,4}$|^\d{2,4}[-/ ]*(q[1-4]|h[12])$|)"
        R"((^|[^a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|)"
        R"(oct(ober)?|nov(ember)?|dec(ember)?)[-./, ']*\d)");
    constexpr std::size_t longest_date = 40;
    try {
        return parse_period(cell) != Period{};
    } catch (const Error&) {
        return cell.size() <= longest_date && std::regex_search(lower_case(cell), date);
    }
}

/// "1" may as well be the row's number.
bool could_be_a_term(std::string_view cell) {
    return (cell != "1" && is_among(yes_words, lower_case(cell))) || looks_like_date(cell);
}

/// Whatever stands under it, such as the number that a spreadsheet has for a day.
bool could_name_a_term(std::string_view heading) {
    return std::ranges::any_of(split("valid expir until deadline carry roll lapse share", " "),
                               [name = lower_case(heading)](std::string_view word) {
                                   return name.find(word) != std::string::npos;
                               });
}

/// A heading's remark must not change what its amounts mean.
void check_scale(const std::string& heading) {
    const std::string remark =
        lower_case(heading.substr(std::min(heading.find('('), heading.size())));
    for (const std::string_view word : split(remark, "()-/ ,."))
        if (!is_among("in core cores cpu gpu fpga card node hour hours hrs h unit units su sus "
                      "service pool's the of total granted",
                      word))
            throw Error("the heading {} may mean another unit than the pool's: give the amounts in "
                        "that, under the heading \"amount\"",
                        quote(heading));
}

class Sheet {
public:
    Sheet(const CsvRow& header, char separator) : header_(header.cells), separator_(separator) {
        for (const std::string& heading : header_) {
            const auto column = column_named(heading);
            if (column && std::ranges::count(layout_, column) > 0)
                throw Error("line {}: {} is a second column for {}: keep one", header.line,
                            quote(heading), name_of(*column));
            if (column == amount)
                check_scale(heading);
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
                {{valid, is_yes(cell[carry_over], carry_over) && valid.has_end(),
                  is_yes(cell[shared], shared)},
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
        if (could_be_a_term(cell) || could_name_a_term(header_[position]))
            throw Error(
                "{} stands in the unknown column {}; did you mean {}? Rename the column, "
                "or remove it",
                quote(cell), quote(header_[position]),
                quote(nearest(header_[position], {name_of(period), name_of(from), name_of(until),
                                                  name_of(carry_over), name_of(shared)})));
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
    text = without_byte_order_mark(text);
    for (const char separator : {',', ';', '\t', '|'}) {
        const std::vector<CsvRow> rows = parse_csv(text, separator);
        if (const auto header = std::ranges::find_if(rows, is_header); header != rows.end())
            return grants_in(Sheet(*header, separator), {header + 1, rows.end()});
    }
    throw Error("no row has the headings project, pool and amount: add one above the grants");
}

} // namespace mortise::ledger
