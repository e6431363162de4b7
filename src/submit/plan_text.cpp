#include "submit/plan_text.hpp"

#include "util/strings.hpp"

#include <fmt/format.h>

namespace mortise {
namespace {

std::string exclusion(const std::string& nodes) {
    return nodes.empty() ? "" : ", and keep it off " + nodes;
}

} // namespace

std::string describe(const BlockPlan& plan) {
    const std::string share = plan.whole_nodes
                                  ? "whole nodes"
                                  : fmt::format("{} on each of {}", counted(plan.blocks, "block"),
                                                counted(plan.nodes, "node"));
    return "give it " + share + exclusion(plan.excluded_nodes);
}

std::string describe(const KeepPlan& plan) {
    const bool needs_spare =
        !plan.gres_per_job.empty() || !plan.gres_per_node.empty() || !plan.gres_per_task.empty();
    return (needs_spare ? "start it only where it leaves idle devices what is kept for them"
                        : "let it use what is kept for its devices") +
           exclusion(plan.excluded_nodes);
}

} // namespace mortise
