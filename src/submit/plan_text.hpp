// Plans in words, for the log of a dry run.
#pragma once

#include "blocks/block_plan.hpp"
#include "keep/keep_plan.hpp"

namespace mortise {

/// Each follows "would".
std::string describe(const BlockPlan& plan);
std::string describe(const KeepPlan& plan);

} // namespace mortise
