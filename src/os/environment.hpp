#pragma once

#include <map>
#include <optional>
#include <string>

namespace mortise {

/// Changes to a task's environment. A variable without a value is to be removed.
using EnvironmentEdits = std::map<std::string, std::optional<std::string>>;

} // namespace mortise
