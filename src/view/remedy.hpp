#pragma once

#include "view/prospect.hpp"
#include "view/why.hpp"

namespace mortise::view {

/// The change that gives up least, and with which the job would start now. Empty if there is none.
std::optional<Remedy> smallest_change(const Prospect& prospect, const Job& job, const Wish& wish);

} // namespace mortise::view
