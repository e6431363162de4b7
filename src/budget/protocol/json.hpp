// In every message of the budgets, a value that is absent is null.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    template <typename BasicJson>
    static void to_json(BasicJson& to, const std::optional<Value>& value) {
        to = value ? BasicJson(*value) : BasicJson();
    }
    template <typename BasicJson>
    static void from_json(const BasicJson& from, std::optional<Value>& value) {
        value = from.is_null() ? std::nullopt : std::optional(from.template get<Value>());
    }
};
