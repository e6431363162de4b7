#include "cli/json.hpp"

#include "util/json.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace mortise::cli {

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

void print_json(const Json& value) {
    fmt::print("{}\n", dump(value, 2));
}

} // namespace mortise::cli
