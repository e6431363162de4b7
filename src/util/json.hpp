#pragma once

#include <string>

namespace mortise {

/// The text of an nlohmann::json or ordered_json, on one line unless it has an `indent`. Users may
/// type names in bytes that are not UTF-8, and those are replaced.
template <typename BasicJson>
std::string dump(const BasicJson& value, int indent = -1) {
    return value.dump(indent, ' ', false, BasicJson::error_handler_t::replace);
}

} // namespace mortise
