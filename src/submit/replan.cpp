#include "submit/replan.hpp"

#include "request/capacity.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

Request edited(Request request, const StoredJob& job, const Update& update) {
    request.queues = update.queues.value_or(job.queues);
    request.required_nodes = update.required_nodes.value_or(request.required_nodes);
    request.excluded_nodes = update.excluded_nodes.value_or(request.excluded_nodes);
    request.constraint = update.constraint.value_or(request.constraint);
    if (const auto memory = update.memory) {
        request.all_memory = memory->size == 0;
        request.memory_per_gpu = 0;
        request.memory_per_cpu = memory->per_cpu ? memory->size : 0;
        request.memory_per_node = memory->per_cpu ? 0 : memory->size;
        if (request.shuts_out.empty() || request.shuts_out == "--mem=0")
            request.shuts_out = request.all_memory ? "--mem=0" : "";
    }
    return request;
}

/// What no update can change.
auto tasks_of(const BlockPlan& plan) {
    return std::tuple(plan.whole_nodes, plan.whole_nodes ? 0 : plan.nodes, plan.blocks,
                      plan.tasks_per_block, plan.one_task_per_core, plan.tasks_per_core,
                      plan.one_thread_per_core, plan.gres_per_node, plan.gres_per_socket,
                      plan.gres_per_job, plan.enforce_binding);
}

auto tasks_of(const KeepPlan& plan) {
    return std::tuple(plan.nodes, plan.tasks_per_node, plan.tasks, plan.hides_tasks,
                      plan.cpus_per_task, plan.replaces_gres, plan.gres_per_job,
                      without_counters(plan.gres_per_node));
}

/// Beside kept cores, the job was given these in place of Slurm's defaults.
auto cpus_of(const Request& completed) {
    return std::tuple(completed.cpus_per_task, completed.cpus_per_gpu, completed.min_cpus_per_node,
                      completed.memory_per_gpu);
}

/// Blocks that it has been given serve as long as they hold it, even where fewer would.
Plan in_same_blocks(const ShapeIndex& index, Request request, const BlockPlan& given,
                    const QueueSettings& settings, SelectQuirks quirks) {
    if (request.cpus_per_gpu == 0)
        request.cpus_per_gpu = completed_in_blocks(request, settings).cpus_per_gpu;
    request.blocks = given.blocks;
    request.min_nodes = request.max_nodes = given.nodes;
    return plan_job(index, request, settings, quirks);
}

/// Fewer tasks than would fit take the same sockets, if they fill whole cores.
void take_over_tasks(const BlockPlan& given, const QueueSettings& settings, BlockPlan& plan) {
    const bool fills_cores = std::ranges::all_of(plan.shapes, [&](const Shape* shape) {
        return given.tasks_per_block % shape->hardware.threads_per_core == 0;
    });
    const Mebibytes limit = settings.most_memory(times(plan.blocks, given.tasks_per_block));
    if (given.tasks_per_block < plan.tasks_per_block && (plan.blocks == 1 || fills_cores) &&
        plan.memory.value_or(0) <= limit)
        plan.tasks_per_block = given.tasks_per_block;
}

std::optional<MemoryAmount> memory_in(const Plan& plan) {
    const Request& request = plan.completed;
    if (const auto* blocks = std::get_if<BlockPlan>(&plan.layout);
        blocks != nullptr && !blocks->whole_nodes)
        return blocks->memory ? std::optional(MemoryAmount{*blocks->memory}) : std::nullopt;
    if (const auto* keep = std::get_if<KeepPlan>(&plan.layout);
        keep != nullptr && keep->memory_per_cpu > 0)
        return MemoryAmount{keep->memory_per_cpu, true};
    if (request.memory_per_cpu > 0)
        return MemoryAmount{request.memory_per_cpu, true};
    if (request.memory_per_node > 0 || request.all_memory)
        return MemoryAmount{request.memory_per_node};
    return std::nullopt;
}

std::vector<Gres> counters_in(std::vector<Gres> list) {
    std::erase_if(list, std::not_fn(is_counter));
    return list;
}

/// An update cannot take a GRES from a job, so one that it no longer needs stays with a count of 1.
/// Empty if nothing changes.
std::optional<std::vector<Gres>> counters_for(const std::vector<Gres>& planned,
                                              const std::string& present) {
    const std::vector<Gres> before = counters_in(parse_gres(present));
    std::vector<Gres> after = counters_in(planned);
    for (const Gres& counter : before)
        if (devices_in(after, counter.name) == 0)
            after.push_back({counter.name});
    return std::ranges::is_permutation(before, after) ? std::nullopt : std::optional(after);
}

bool shares_a_name(const std::vector<Gres>& planned, const std::string& present) {
    return std::ranges::any_of(counters_in(parse_gres(present)), [&](const Gres& counter) {
        return devices_in(planned, counter.name) > 0;
    });
}

class Replanner {
public:
    Replanner(const ShapeIndex& index, const StoredJob& job, const Submitted& before,
              Request request, const QueueSettings& settings, SelectQuirks quirks)
        : index_(index), job_(job), before_(before), request_(std::move(request)),
          settings_(settings), quirks_(quirks) {}

    /// Empty unless the new plan has the job's present tasks.
    [[nodiscard]] std::optional<Replan> anew() const {
        Plan plan = plan_job(index_, request_, settings_, quirks_);
        if (!has_same_tasks(plan) && !finds_same_blocks(plan))
            return std::nullopt;
        Replan result = keeping_off(plan.excluded_nodes, plan.layout);
        if (!std::holds_alternative<std::monostate>(plan.layout))
            result.memory = memory_in(plan);
        if (const auto* keep = std::get_if<KeepPlan>(&plan.layout)) {
            result.counters_per_node = counters_for(keep->gres_per_node, job_.tres_per_node);
            result.counters_per_task = counters_for(keep->gres_per_task, job_.tres_per_task);
        }
        return result;
    }

    /// With its present plan, on the nodes that this was made for. Empty if too few are left.
    [[nodiscard]] std::optional<Replan> narrowed() const {
        const Candidates planned = present_candidates();
        Candidates left = index_.candidates(request_);
        std::string others;
        bool names_closed = false;
        std::erase_if(left.shapes, [&](const Candidate& candidate) {
            const auto known =
                std::ranges::find(planned.shapes, candidate.shape, &Candidate::shape);
            const bool is_closed = known == planned.shapes.end() || known->nodes == 0;
            add_hosts(others, is_closed ? candidate.shape->hosts : "");
            names_closed = names_closed || (is_closed && candidate.named > 0);
            return is_closed;
        });
        Request needs = completed(request_, settings_);
        std::visit([&](const auto& layout) { fix_nodes(layout, needs); }, before_.layout);
        const NodeFootprint footprint(needs, left.named_nodes);
        if (names_closed || !reach(footprint, left, leaving_kept(footprint)).suffices)
            return std::nullopt;
        return keeping_off(others, before_.layout);
    }

    /// Than its layout has.
    [[nodiscard]] bool names_more_nodes() const {
        Request fixed;
        std::visit([&](const auto& layout) { fix_nodes(layout, fixed); }, before_.layout);
        return fixed.max_nodes > 0 && index_.candidates(request_).named_nodes > fixed.max_nodes;
    }

private:
    static void fix_nodes(std::monostate /*layout*/, Request& /*request*/) {}
    static void fix_nodes(const auto& layout, Request& request) {
        if (layout.nodes > 0)
            request.min_nodes = request.max_nodes = layout.nodes;
    }

    [[nodiscard]] Candidates present_candidates() const {
        return index_.candidates({.queues = job_.queues, .excluded_nodes = job_.excluded_nodes});
    }

    [[nodiscard]] Replan keeping_off(const std::string& hosts, const Layout& layout) const {
        Replan result{{request_, layout, before_.unfunded_nodes}, request_.excluded_nodes};
        add_hosts(result.excluded_nodes, hosts);
        add_hosts(result.excluded_nodes, before_.unfunded_nodes);
        add_hosts(result.excluded_nodes, closed_and_left());
        return result;
    }

    /// Slurm changes the exclusions first, and may then deny the move.
    [[nodiscard]] std::string closed_and_left() const {
        const Candidates after = index_.candidates({.queues = request_.queues});
        std::string hosts;
        for (const Candidate& candidate : present_candidates().shapes)
            if (candidate.nodes == 0 &&
                std::ranges::count(after.shapes, candidate.shape, &Candidate::shape) == 0)
                add_hosts(hosts, candidate.shape->hosts);
        return hosts;
    }

    [[nodiscard]] bool has_same_tasks(const Plan& plan) const {
        if (const auto* blocks = std::get_if<BlockPlan>(&plan.layout))
            return tasks_of(*blocks) == tasks_of(std::get<BlockPlan>(before_.layout));
        const auto* keep = std::get_if<KeepPlan>(&plan.layout);
        return keep == nullptr ||
               (tasks_of(*keep) == tasks_of(std::get<KeepPlan>(before_.layout)) &&
                cpus_of(plan.completed) == cpus_of(completed(*before_.request, job_.settings)) &&
                !shares_a_name(keep->gres_per_node, job_.tres_per_task) &&
                !shares_a_name(keep->gres_per_task, job_.tres_per_node));
    }

    bool finds_same_blocks(Plan& plan) const try {
        const auto* given = std::get_if<BlockPlan>(&before_.layout);
        if (given == nullptr || given->whole_nodes)
            return false;
        plan = in_same_blocks(index_, request_, *given, settings_, quirks_);
        take_over_tasks(*given, settings_, std::get<BlockPlan>(plan.layout));
        return has_same_tasks(plan);
    } catch (const Error&) {
        return false; // they no longer hold it
    }

    const ShapeIndex& index_;
    const StoredJob& job_;
    const Submitted& before_;
    Request request_;
    const QueueSettings& settings_;
    SelectQuirks quirks_;
};

} // namespace

std::optional<Replan> replan(const ShapeIndex& index, const StoredJob& job, const Update& update,
                             const QueueSettings& settings, SelectQuirks quirks) {
    const Submitted before = read_record(job.admin_comment).submitted;
    if (!job.waits || !before.request || job.queues.empty() || !update.touches_plan() ||
        update.resizes || update.changes_preference)
        return std::nullopt;
    const Request request = edited(*before.request, job, update);
    const Policy policy = policy_for(index, request);
    if ((policy == Policy::blocks) != std::holds_alternative<BlockPlan>(before.layout) ||
        (policy == Policy::keep) != std::holds_alternative<KeepPlan>(before.layout))
        return std::nullopt;

    const Replanner planner(index, job, before, request, settings, quirks);
    std::optional<Replan> result = planner.anew();
    if (!result && !update.memory && settings.max_memory == job.settings.max_memory)
        result = planner.narrowed();
    if (update.required_nodes && planner.names_more_nodes())
        result.reset();
    if (!result)
        throw Error("with that change, the job would need another layout of its tasks: cancel it "
                    "and submit it again");
    if (update.has_other_changes && (result->memory.value_or(job.memory) != job.memory ||
                                     result->counters_per_node || result->counters_per_task))
        throw Error("that changes the job's memory, and Slurm could make only half of the update: "
                    "leave its other changes to a second one");
    return result;
}

} // namespace mortise
