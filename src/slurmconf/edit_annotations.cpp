#include "slurmconf/edit_annotations.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <array>

namespace mortise::slurmconf {
namespace {

constexpr std::string_view changed_mark = " #mortise: "; // then any of these three:
constexpr std::string_view added = "+";                  // KEY=ITEMS
constexpr std::string_view was = "was:";                 // KEY=OLD>NEW
constexpr std::string_view copied = "default:";          // KEY=ITEMS, which the line would inherit
constexpr std::string_view added_mark = " #mortise-added:"; // then a check of the line
constexpr std::string_view disabled_mark = "#mortise-off: ";

/// FNV-1a, cut short: it only has to notice an edit.
std::string check_of(std::string_view text) {
    std::uint32_t hash = 2166136261U;
    for (const char letter : text)
        hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
    return fmt::format("{:04x}", (hash ^ (hash >> 16U)) & 0xffffU);
}

/// A statement whose settings can be changed without touching the rest of its text.
class Statement {
public:
    Statement(const Texts& lines, Place place)
        : text_(joined(lines, "\n")), place_(std::move(place)) {}

    [[nodiscard]] bool is_editable() const { return masked().find('\\') == std::string::npos; }

    [[nodiscard]] std::optional<Setting> find(std::string_view key) const {
        const ConfLine line = parse_settings(masked(), place_);
        const Setting* setting = find_setting(line, lower_case(key));
        return setting != nullptr ? std::optional(*setting) : std::nullopt;
    }

    void set(const Setting& setting, std::string_view value) {
        replace(setting.value_offset, setting.value.size(), value);
    }

    void append(std::string_view key, std::string_view value) {
        replace(masked().find_last_not_of(blanks) + 1, 0, fmt::format(" {}={}", key, value));
    }

    void erase(const Setting& setting) {
        const std::size_t start =
            setting.offset - (setting.offset > 0 && text_[setting.offset - 1] == ' ' ? 1 : 0);
        const std::size_t end = setting.value_offset + setting.value.size() +
                                (text_[setting.value_offset - 1] == '"' ? 1 : 0);
        replace(start, end - start, "");
    }

    [[nodiscard]] Texts lines() const {
        Texts lines(1);
        for (const char letter : text_)
            if (letter == '\n')
                lines.emplace_back();
            else
                lines.back() += letter;
        return lines;
    }

private:
    void replace(std::size_t start, std::size_t length, std::string_view text) {
        text_ = fmt::format("{}{}{}", text_.substr(0, start), text, text_.substr(start + length));
    }

    /// With blanks for comments and for breaks between words, so that offsets stay.
    [[nodiscard]] std::string masked() const {
        std::string masked;
        for (std::string line : lines()) {
            const std::size_t length = line.size();
            line.resize(std::min(line.find('#'), length));
            const auto last = line.find_last_not_of(blanks);
            if (last != std::string::npos && line[last] == '\\' &&
                (last == 0 || blanks.find(line[last - 1]) != std::string_view::npos))
                line.resize(last);
            line.resize(length + 1, ' ');
            masked += line;
        }
        return masked;
    }

    std::string text_;
    Place place_;
};

void take_out(Statement& statement, const Setting& setting, std::string_view list) {
    const char* separator = separator_of(setting.key);
    const auto ours = split(list, separator);
    auto items = split(setting.value, separator);
    std::erase_if(items, [&](std::string_view item) { return std::ranges::count(ours, item) > 0; });
    if (items.empty())
        statement.erase(setting);
    else
        statement.set(setting, joined(items, separator));
}

/// A value that is no longer the one that was written is the administrator's, and stays.
void take_back(Statement& statement, std::string_view record, const Place& place) {
    constexpr std::array kinds{added, was, copied};
    const auto* kind =
        std::ranges::find_if(kinds, [&](std::string_view one) { return record.starts_with(one); });
    const auto equals = record.find('=');
    if (equals == std::string_view::npos || kind == kinds.end() || !statement.is_editable())
        throw Error("{}: {} cannot be taken back: undo it by hand, and delete its comment",
                    place.text(), quote(record));
    const std::string_view value = record.substr(equals + 1);
    const auto setting = statement.find(record.substr(0, equals).substr(kind->size()));
    if (!setting)
        return;
    if (*kind == added)
        take_out(statement, *setting, value);
    else if (*kind == copied && setting->value == value)
        statement.erase(*setting);
    else if (const auto arrow = value.rfind('>');
             *kind == was && setting->value == value.substr(arrow + 1))
        statement.set(*setting, value.substr(0, arrow));
}

Texts without_changes(Texts lines, const Place& place) {
    const auto mark = lines.back().rfind(changed_mark);
    if (mark == std::string::npos)
        return lines;
    const std::string comment = lines.back().substr(mark + changed_mark.size());
    lines.back().resize(mark);
    Statement statement(lines, place);
    const auto own_comment = comment.find(" #"); // which the administrator has put after ours
    for (const std::string_view record :
         split(std::string_view(comment).substr(0, own_comment), blanks))
        take_back(statement, record, place);
    lines = statement.lines();
    if (own_comment != std::string::npos)
        lines.back() += comment.substr(own_comment);
    return lines;
}

bool is_added(std::string_view line, const Place& place) {
    const auto mark = line.rfind(added_mark);
    if (mark == std::string_view::npos || trim(line).starts_with('#'))
        return false;
    if (!line.substr(mark + added_mark.size()).starts_with(check_of(line.substr(0, mark))))
        throw Error("{}: this line was written by `mortise render`, and has been changed since. "
                    "Make the change in the site file or in the #mortise-off line above, and "
                    "delete this line. Or keep it as your own, without its comment",
                    place.text());
    return true;
}

} // namespace

std::optional<Texts> with_changes(const Texts& statement, const Changes& changes,
                                  const Place& place) {
    Statement edited(statement, place);
    if (!edited.is_editable())
        return std::nullopt;
    std::vector<std::string> records;
    for (const Change& change : changes) {
        const auto own = edited.find(change.key);
        const std::string value = change.whole_value(own ? own->value : "");
        if (own && !change.adds)
            records.push_back(fmt::format("{}{}={}>{}", was, change.key, own->value, value));
        else
            records.push_back(fmt::format("{}{}={}", added, change.key, change.value));
        if (!own && value != change.value)
            records.push_back(fmt::format("{}{}={}", copied, change.key, change.inherited));
        if (records.back().find_first_of(blanks) != std::string::npos)
            return std::nullopt;
        if (own)
            edited.set(*own, value);
        else
            edited.append(change.key, value);
    }
    Texts lines = edited.lines();
    lines.back() += fmt::format("{}{}", changed_mark, fmt::join(records, " "));
    return lines;
}

std::string added_line(const std::string& text) {
    return fmt::format("{}{}{}", text, added_mark, check_of(text));
}

std::string disabled_line(const std::string& text) {
    return fmt::format("{}{}", disabled_mark, text);
}

Texts without_marks(const Texts& texts) {
    Texts plain;
    for (const std::string& text : texts)
        if (!text.starts_with(disabled_mark))
            plain.push_back(
                text.substr(0, std::min(text.find(changed_mark), text.find(added_mark))));
    return plain;
}

std::vector<std::optional<std::string>> without_annotations(const Texts& texts,
                                                            const std::string& file) {
    std::vector<std::optional<std::string>> lines;
    for (std::size_t first = 0; first < texts.size(); first = lines.size()) {
        const Place place{file, static_cast<unsigned>(first + 1)};
        if (texts[first].starts_with(disabled_mark)) {
            lines.emplace_back(texts[first].substr(disabled_mark.size()));
        } else if (is_added(texts[first], place)) {
            lines.emplace_back();
        } else {
            for (std::string& line : without_changes(statement_at(texts, first), place))
                lines.emplace_back(std::move(line));
        }
    }
    return lines;
}

} // namespace mortise::slurmconf
