// What a node notes in a job's AdminComment when it cannot give the job its image.
#pragma once

#include <string>

namespace mortise {

/// In place of an earlier one. `restarts` tells the job's runs apart.
std::string with_failure(std::string comment, unsigned restarts, const std::string& failure);

/// Empty if that run has none.
std::string failure_in(std::string_view comment, unsigned restarts);

} // namespace mortise
