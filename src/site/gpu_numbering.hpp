// How Slurm numbers a node's GPUs, which need not be as the vendors' runtimes do.
#pragma once

#include "site/site.hpp"

namespace mortise {

/// Positions in `hardware.gpus`, by Slurm's index.
std::vector<std::size_t> slurm_gpu_order(const Hardware& hardware);

/// Notes such an order in the GPUs, unless it is the one that is assumed anyway.
void set_slurm_gpu_order(Hardware& hardware, const std::vector<std::size_t>& order);

/// Groups that are neighbours, and are alike without them, become one.
Site without_gpu_indices(Site site);

} // namespace mortise
