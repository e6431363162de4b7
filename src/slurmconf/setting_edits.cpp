#include "slurmconf/setting_edits.hpp"

#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {

std::string Change::whole_value(const std::string& own) const {
    const std::string& list = own.empty() ? inherited : own;
    return adds && !list.empty() ? list + separator_of(key) + value : value;
}

const char* separator_of(std::string_view key) {
    return lower_case(key) == "plugindir" ? ":" : ",";
}

ConfLine changed(ConfLine line, const Changes& changes) {
    for (const Change& change : changes) {
        const std::string key = lower_case(change.key);
        if (const Setting* own = find_setting(line, key))
            line[static_cast<std::size_t>(own - line.data())].value =
                change.whole_value(own->value);
        else
            line.push_back({key, change.key, change.whole_value("")});
    }
    return line;
}

void SettingEdits::set(const std::string& key, const std::string& value,
                       const std::string& reason) {
    if (lower_case(value_in(*line_, lower_case(key))) != lower_case(value))
        changes_.push_back({key, value, reason});
}

void SettingEdits::add(const std::string& key, const std::vector<std::string>& items,
                       const std::string& reason, const std::string& usual) {
    const Setting* setting = find_setting(*line_, lower_case(key));
    const std::string present = setting != nullptr ? setting->value : usual;
    const auto listed = split(present, separator_of(key));
    std::vector<std::string> lacking;
    for (const std::string& item : items)
        if (std::ranges::count(listed, item, trim) + std::ranges::count(lacking, item) == 0)
            lacking.push_back(item);
    if (!lacking.empty())
        changes_.push_back({key, joined(lacking, separator_of(key)), reason, true, present});
}

std::string SettingEdits::either(const std::string& key, const std::string& other) const {
    const Setting* used = find_either(*line_, lower_case(key), lower_case(other));
    return used != nullptr ? used->spelling : key;
}

} // namespace mortise::slurmconf
