#include "site/card_kind.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace mortise {

bool CardKind::loads_by_id() const {
    return std::ranges::any_of(
        load, [](const std::string& word) { return word.find("{id}") != std::string::npos; });
}

const CardKind* find_card_kind(const std::vector<CardKind>& kinds, std::string_view type) {
    const auto found = std::ranges::find(kinds, type, &CardKind::name);
    return found == kinds.end() ? nullptr : &*found;
}

Placeholders placeholders_of(const std::string& root, const std::string& type,
                             const std::string& pci, unsigned index) {
    return {{"pci", pci},
            {"type", type},
            {"sysfs", std::filesystem::path(root) / "sys/bus/pci/devices" / pci},
            {"index", std::to_string(index)},
            {"index+1", std::to_string(index + 1)}};
}

std::string filled_in(std::string_view text, const Placeholders& values) {
    std::string filled;
    for (auto start = text.find('{'); start != std::string_view::npos; start = text.find('{')) {
        const auto end = text.find('}', start);
        const auto value = values.find(text.substr(start + 1, end - start - 1));
        if (end == std::string_view::npos || value == values.end())
            throw Error("{} is no placeholder here: choose among {{{}}}",
                        quote(text.substr(start, end - start + 1)),
                        fmt::join(std::views::keys(values), "}, {"));
        filled.append(text.substr(0, start)).append(value->second);
        text.remove_prefix(end + 1);
    }
    return filled.append(text);
}

} // namespace mortise
