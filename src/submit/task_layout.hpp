// Gives a block job back the tasks that its user asked for, which its plan hides from Slurm.
#pragma once

#include "os/environment.hpp"
#include "request/request.hpp"

#include <functional>

namespace mortise {

/// Carries the edits for a batch script from the controller to the node.
inline constexpr const char* layout_variable = "_MORTISE_LAYOUT";

using EnvironmentLookup = std::function<std::optional<std::string>(const std::string&)>;

/// The variables that Slurm derives from the plan, as it would have set them from the request.
EnvironmentEdits script_layout(const Request& request, std::uint64_t nodes,
                               const EnvironmentLookup& submitted);

/// The variables that sbatch sets from such a request. An update leaves them as they were.
EnvironmentEdits sbatch_variables(const Request& request);

std::string encode(const EnvironmentEdits& edits);
EnvironmentEdits decode_edits(std::string_view text);

/// An srun that gives --cpus-per-task and no task count, which Slurm derives from the CPUs.
struct OpenStep {
    std::uint64_t nodes = 1;
    std::uint64_t cpus_per_task = 1;
    std::uint64_t job_cpus_per_task = 1; ///< the same, if this srun makes the job
};

/// The tasks that fit the CPUs that the job asked for, not the whole blocks that it got.
std::uint64_t step_tasks(const OpenStep& step);

} // namespace mortise
