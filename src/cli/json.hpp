#pragma once

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace mortise::cli {

using Json = nlohmann::ordered_json;

inline Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// Users may name a job in bytes that are not UTF-8.
inline void print_json(const Json& value) {
    fmt::print("{}\n", value.dump(2, ' ', false, Json::error_handler_t::replace));
}

} // namespace mortise::cli
