// How Slurm and the vendors' runtimes number a node's GPUs, and the variables that select them.
#pragma once

#include "os/environment.hpp"
#include "site/site.hpp"

namespace mortise {

/// Positions in `hardware.gpus`, by Slurm's index. slurmd gathers GPUs of one type together.
std::vector<std::size_t> slurm_gpu_order(const Hardware& hardware);

/// "CUDA_VISIBLE_DEVICES" for NVIDIA.
const char* visibility_variable(Vendor vendor);

/// Makes each vendor's runtime see exactly the GPUs that Slurm listed for a task.
/// `slurm_indices` is what Slurm put in any of the variables: "0,2".
EnvironmentEdits show_gpus(const Hardware& hardware, std::string_view slurm_indices);

/// For a task without GPUs. Slurm just removes the variables, which shows a runtime every GPU.
EnvironmentEdits hide_gpus(const Hardware& hardware);

} // namespace mortise
