#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace mortise::cli {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text);
void print_json(const Json& value);

} // namespace mortise::cli
