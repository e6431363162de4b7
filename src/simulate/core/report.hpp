// Outcomes side by side, for people.
#pragma once

#include "simulate/core/outcome.hpp"

#include <span>

namespace mortise::simulate {

/// Rows of texts. The first has the headings, and the first column the names.
using Grid = std::vector<std::vector<std::string>>;

Grid figures_of(std::span<const Outcome> outcomes);
Grid bills_of(std::span<const Outcome> outcomes);

/// One HTML file that needs no other, and no script.
std::string page_of(std::span<const Outcome> outcomes, const Workload& workload,
                    const std::string& title);

} // namespace mortise::simulate
