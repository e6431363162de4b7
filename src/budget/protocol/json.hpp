// What every message of the budgets needs of JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& to, const std::optional<Value>& value) {
        to = value ? json(*value) : json();
    }
    static void from_json(const json& from, std::optional<Value>& value) {
        value = from.is_null() ? std::nullopt : std::optional(from.get<Value>());
    }
};

namespace mortise::budget {

/// Users may type names in bytes that are not UTF-8.
inline std::string dump(const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace mortise::budget
