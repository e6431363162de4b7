#include "pbs/core/json_format.hpp"

#include "util/json.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

namespace mortise::pbs {
namespace {

using Json = nlohmann::ordered_json;

/// Counts and statuses are numbers. A name is text, whatever it looks like.
Json value_of(const Report::Entry& entry) {
    if (entry.date != 0)
        return text_of(entry);
    constexpr std::array<std::string_view, 6> numbers{"Exit_status", "Priority",  "array_index",
                                                      "pcpus",       "run_count", "total_jobs"};
    const bool may_be_number =
        std::ranges::count(numbers, entry.name) > 0 || entry.name.find('.') != std::string::npos;
    const bool is_negative = entry.value.starts_with('-');
    const auto count = parse_count(std::string_view(entry.value).substr(is_negative ? 1 : 0));
    if (!may_be_number || !count || *count > INT64_MAX)
        return entry.value;
    return (is_negative ? -1 : 1) * static_cast<std::int64_t>(*count);
}

/// A comma within a value has a backslash before it.
Json variables_in(std::string_view list) {
    Json variables = Json::object();
    while (!list.empty()) {
        std::string item;
        for (; !list.empty() && list[0] != ','; list.remove_prefix(1)) {
            list.remove_prefix(list.starts_with("\\,") ? 1 : 0);
            item += list[0];
        }
        list.remove_prefix(list.empty() ? 0 : 1);
        variables[item.substr(0, item.find('='))] = item.substr(item.find('=') + 1);
    }
    return variables;
}

} // namespace

std::string JsonList::head() const {
    return fmt::format(R"({{"timestamp":{},"pbs_version":"Mortise-{}","pbs_server":{})",
                       std::time(nullptr), MORTISE_VERSION, dump<Json>(server_));
}

std::string JsonList::next(const Report& report) {
    Json attributes = Json::object();
    for (const Report::Entry& entry : report.entries) {
        const auto dot = entry.name.find('.');
        if (entry.name == "Variable_List")
            attributes[entry.name] = variables_in(entry.value);
        else if (entry.name == "jobs")
            attributes[entry.name] = split(entry.value, ", ");
        else if (dot == std::string::npos)
            attributes[entry.name] = value_of(entry);
        else
            attributes[entry.name.substr(0, dot)][entry.name.substr(dot + 1)] = value_of(entry);
    }
    const std::string before =
        std::exchange(has_begun_, true) ? "," : fmt::format("{},{}:{{", head(), dump<Json>(group_));
    return fmt::format("{}\n{}:{}", before, dump<Json>(report.subject), dump<Json>(attributes));
}

std::string JsonList::end() const {
    return has_begun_ ? "\n}}\n" : head() + "}\n";
}

} // namespace mortise::pbs
