#include "pbs/core/report.hpp"

#include "util/strings.hpp"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <array>
#include <cuchar>
#include <sstream>
#include <utility>

namespace mortise::pbs {
namespace {

constexpr std::size_t line_width = 77;
constexpr std::size_t tab_width = 8;

/// Breaks after a comma where it can, and otherwise at the margin.
std::string wrapped(std::string_view value, std::size_t column) {
    std::string text;
    while (!value.empty()) {
        const std::string_view item = value.substr(0, std::min(value.find(','), value.size()) + 1);
        value.remove_prefix(item.size());
        bool breaks = !text.empty() && column + item.size() > line_width;
        for (const char byte : item) {
            if (std::exchange(breaks, false) ||
                (column > line_width && !continues_character(byte))) {
                text += "\n\t";
                column = tab_width;
            }
            text += byte;
            ++column;
        }
    }
    return text;
}

/// XML has no way to write most control characters, or bytes that are not UTF-8.
std::string fit_for_xml(std::string_view text) {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = uselocale(utf8);
    std::string result;
    while (!text.empty()) {
        std::mbstate_t state{};
        char32_t code = 0;
        const std::size_t length = std::mbrtoc32(&code, text.data(), text.size(), &state);
        const bool allowed = length <= text.size() && code <= 0x10ffff && code / 2 != 0xfffe / 2 &&
                             (code >= ' ' || code == '\t' || code == '\n' || code == '\r');
        result += allowed ? text.substr(0, length) : "?";
        text.remove_prefix(allowed ? length : 1);
    }
    uselocale(before);
    return result;
}

} // namespace

std::string text_of(const Report::Entry& entry) {
    std::array<char, 32> date{};
    return entry.date != 0 && ctime_r(&entry.date, date.data()) != nullptr
               ? std::string(trim(date.data()))
               : printable(entry.value);
}

void Report::add(std::string name, std::string value) {
    if (!value.empty())
        entries.push_back({std::move(name), std::move(value)});
}

void Report::add_date(std::string name, std::time_t date) {
    if (date != 0)
        entries.push_back({std::move(name), std::to_string(date), date});
}

std::string format_full(std::string_view label, const Report& report, bool wraps) {
    std::string text = fmt::format("{}: {}\n", label, report.subject);
    for (const Report::Entry& entry : report.entries) {
        const std::string start = fmt::format("    {} = ", printable(entry.name));
        text += start;
        text += wraps ? wrapped(text_of(entry), start.size()) : text_of(entry);
        text += '\n';
    }
    return text + "\n";
}

std::string format_node(const Report& report) {
    std::string text = report.subject + "\n";
    for (const Report::Entry& entry : report.entries)
        text += fmt::format("     {} = {}\n", entry.name, text_of(entry));
    return text + "\n";
}

std::string format_xml(const char* element, const char* subject_element, const Report& report) {
    pugi::xml_document document;
    pugi::xml_node root = document.append_child(element);
    root.append_child(subject_element).text() = report.subject.c_str();
    for (const Report::Entry& entry : report.entries) {
        pugi::xml_node node = root;
        for (const std::string_view part : split(entry.name, ".")) {
            const std::string name(part);
            node = node.child(name.c_str()).empty() ? node.append_child(name.c_str())
                                                    : node.child(name.c_str());
        }
        node.text() = fit_for_xml(entry.value).c_str();
    }
    std::ostringstream stream;
    root.print(stream, "", pugi::format_raw);
    std::string line;
    for (const char letter : stream.str())
        if (letter == '\n' || letter == '\r')
            line += fmt::format("&#{};", static_cast<int>(letter));
        else
            line += letter;
    return line;
}

} // namespace mortise::pbs
