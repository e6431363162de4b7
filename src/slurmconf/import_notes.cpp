#include "slurmconf/import_notes.hpp"

#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace mortise::slurmconf {

void ImportNotes::leave_out(const Place& place, std::string what) {
    left_out_[place].insert(std::move(what));
}

void ImportNotes::leave_out_others(const ConfLine& line, std::string_view expressed) {
    const auto keys = split(expressed, " ");
    for (const Setting& setting : line)
        if (std::ranges::count(keys, setting.key) == 0)
            leave_out(setting.place, setting.spelling); // not its value, which may be a password
}

void ImportNotes::warn(const Place& place, std::string what) {
    warnings_.emplace(place, std::move(what));
}

std::vector<std::string> ImportNotes::left_out() const {
    std::vector<std::string> lines;
    lines.reserve(left_out_.size());
    for (const auto& [place, all] : left_out_)
        lines.push_back(printable(fmt::format("{}: {}", place.text(), fmt::join(all, ", "))));
    return lines;
}

std::vector<std::string> ImportNotes::warnings() const {
    std::vector<std::string> lines;
    lines.reserve(warnings_.size());
    for (const auto& [place, what] : warnings_)
        lines.push_back(printable(fmt::format("{}: {}", place.text(), what)));
    return lines;
}

} // namespace mortise::slurmconf
