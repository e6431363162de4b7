// Plans in words, for the log of a dry run.
#pragma once

#include "policy/blocks.hpp"
#include "policy/keep.hpp"

namespace mortise {

/// Each follows "would".
std::string describe(const BlockPlan& plan);
std::string describe(const KeepPlan& plan);

} // namespace mortise
