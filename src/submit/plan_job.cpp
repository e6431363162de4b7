#include "submit/plan_job.hpp"

#include "fpga/placement/steering.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

namespace mortise {
namespace {

std::string blocks_text(const BlockPlan& plan) {
    if (plan.whole_nodes)
        return "give it whole nodes";
    return fmt::format("give it {} on each of {}{}", counted(plan.blocks, "block"),
                       counted(plan.nodes, "node"),
                       plan.memory.value_or(0) > 0 ? ", with " + format_size(*plan.memory) : "");
}

std::string keep_text(const KeepPlan& plan) {
    std::string text = has_counters(plan.gres_per_node)
                           ? "start it only where it leaves idle devices what is kept for them"
                           : "let it use what is kept for its devices";
    if (plan.nodes > 1)
        text += ", on " + counted(plan.nodes, "node");
    if (plan.memory_per_cpu > 0)
        text += fmt::format(", with {} for each CPU", format_size(plan.memory_per_cpu));
    return text;
}

std::string layout_text(const Layout& layout) {
    if (const auto* plan = std::get_if<BlockPlan>(&layout))
        return blocks_text(*plan);
    const auto* plan = std::get_if<KeepPlan>(&layout);
    return plan != nullptr ? keep_text(*plan) : "";
}

/// The counters of kept cores are priced for their own layout, which must stand.
std::optional<NearPlan> beside(const Layout& layout, std::optional<NearPlan> near) {
    const auto* keep = std::get_if<KeepPlan>(&layout);
    if (keep == nullptr || !near || near->nodes == 0)
        return near;
    if (keep->nodes > 0 && keep->nodes != near->nodes)
        return std::nullopt;
    near->tasks_per_node = keep->hides_tasks ? 1 : near->tasks_per_node;
    return near;
}

} // namespace

const char* name_of(Policy policy) {
    return policy == Policy::keep    ? "keep"
           : policy == Policy::near  ? "near"
           : policy == Policy::image ? "image"
                                     : "blocks";
}

Policy policy_for(const ShapeIndex& index, const Request& request) {
    if (runs_in_blocks(index, request.queues))
        return Policy::blocks;
    if (runs_beside_kept(index, request.queues))
        return Policy::keep;
    if (request.image)
        return Policy::image;
    return runs_near(index, request.queues) ? Policy::near : Policy::none;
}

Plan plan_job(const ShapeIndex& index, const Request& request, const QueueSettings& settings,
              SelectQuirks quirks) {
    const bool in_blocks = needs_blocks(index, request);
    Plan plan{.excluded_nodes = request.image ? nodes_with_wrong_shell(index, request) : ""};
    if (in_blocks) {
        const BlockPlan blocks = plan_blocks(index, request, quirks, settings);
        // The wrong shells are among its exclusions.
        return {blocks, completed_in_blocks(request, settings), blocks.excluded_nodes,
                blocks.shapes};
    }
    const bool keeps = runs_beside_kept(index, request.queues);
    if (const bool is_near = runs_near(index, request.queues); keeps || is_near) {
        const KeepCounters counters(index, quirks);
        if (keeps) {
            const KeepPlan keep = plan_keep(index, counters, request, settings);
            plan.layout = keep;
            add_hosts(plan.excluded_nodes, keep.excluded_nodes);
        }
        plan.completed = completed(request, settings);
        if (is_near)
            plan.near = beside(plan.layout, plan_near(index, with_all_tasks(plan.completed), quirks,
                                                      counters.slurm_keeps_cores()));
    }
    if (request.image)
        plan.able = shapes_that_hold(index, request);
    return plan;
}

unsigned blocks_in(const Layout& layout) {
    const auto* plan = std::get_if<BlockPlan>(&layout);
    return plan != nullptr && !plan->whole_nodes ? plan->blocks : 0;
}

std::string describe(const Plan& plan) {
    std::string layout = layout_text(plan.layout);
    if (plan.near)
        layout +=
            fmt::format("{}give it only cores near its devices", layout.empty() ? "" : ", and ");
    if (plan.excluded_nodes.empty())
        return layout;
    return fmt::format("{}{}keep it off {}", layout, layout.empty() ? "" : ", and ",
                       plan.excluded_nodes);
}

} // namespace mortise
