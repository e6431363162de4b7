#pragma once

#include "request/select_quirks.hpp"
#include "request/shapes.hpp"

namespace mortise {

/// One sentence, with the numbers and the remedy, for a request that `search_blocks` cannot place.
std::string explain_refusal(const Request& request, const Candidates& candidates,
                            SelectQuirks quirks);

} // namespace mortise
