// The one place where the policies come together: for job_submit, the dry run and `why`.
#pragma once

#include "blocks/block_plan.hpp"
#include "keep/keep_plan.hpp"
#include "near/near_plan.hpp"

#include <variant>

namespace mortise {

/// How a policy rewrites a request. In any other queue, it goes to Slurm as it is.
using Layout = std::variant<std::monostate, BlockPlan, KeepPlan>;

struct Plan {
    Layout layout;
    /// With the cluster's defaults, as the layout assumes it.
    Request completed;
    std::string excluded_nodes; ///< all that the policies keep the job off
    /// Of a job with an image, the shapes that can run it.
    std::vector<const Shape*> able;
    std::optional<NearPlan> near;
};

enum class Policy { none, blocks, keep, image, near };

/// As the reason of a refusal. A job without a policy is refused only for its --blocks.
const char* name_of(Policy policy);

/// The first that applies. It looks only at the request's queues and image.
Policy policy_for(const ShapeIndex& index, const Request& request);

/// Throws if the job could never run.
Plan plan_job(const ShapeIndex& index, const Request& request, const QueueSettings& settings,
              SelectQuirks quirks);

/// On each node; zero unless the job takes only some of a node's blocks.
unsigned blocks_in(const Layout& layout);

/// For the log of a dry run. It follows "would", and is empty if the plan changes nothing.
std::string describe(const Plan& plan);

} // namespace mortise
