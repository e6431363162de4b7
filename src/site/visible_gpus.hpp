// The variables that show a task its GPUs, and no others.
#pragma once

#include "os/environment.hpp"
#include "site/site.hpp"

namespace mortise {

/// What the node's slurmd has made of its configuration.
struct SlurmGpus {
    std::vector<std::vector<std::string>> files; ///< of each GPU, by Slurm's index
    bool detected = false; ///< it took them from the driver, and so has the runtime's order
    bool confined = false; ///< cgroups hide the others, and Slurm counts a task's own from 0
};

/// Those that gres/gpu sets for a step.
inline constexpr std::array gpu_variable_names{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                               "ZE_AFFINITY_MASK",     "GPU_DEVICE_ORDINAL",
                                               "SLURM_STEP_GPUS",      "SLURM_GPUS_ON_NODE"};
/// Those of them that are set.
using GpuVariables = std::map<std::string, std::string>;

/// Whether `slurm.detected` makes a difference on any node. On most sites it does not.
bool detection_matters(const Site& site, SlurmGpus slurm);

/// Positions in `hardware.gpus` of those in one of Slurm's lists, such as "0,2". Empty if it has
/// UUIDs.
std::vector<std::size_t> gpu_positions(const Hardware& hardware, const SlurmGpus& slurm,
                                       std::string_view listed);

/// What Slurm has listed for the node's runtimes. Empty if it has not.
std::string listed_gpus(const Hardware& hardware, const GpuVariables& set);

/// For a task on `node`. `step` is what Slurm had set before it bound the task to GPUs.
EnvironmentEdits select_gpus(const Site& site, std::string_view node, const SlurmGpus& slurm,
                             const GpuVariables& step, const GpuVariables& task);

} // namespace mortise
