#include "blocks/block_plan.hpp"

#include "blocks/block_refusal.hpp"
#include "blocks/block_search.hpp"
#include "request/constraint.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

bool shares_blocks(const Queue* queue) {
    return queue != nullptr && queue->share == Share::blocks;
}

/// Any count of tasks up to the smallest block takes one socket, but steps inherit it as a limit
/// on the tasks that they bind to a socket, so it is the largest. For several blocks it must fill
/// whole cores on every node, or Slurm packs two blocks' tasks onto the threads of one socket.
void choose_tasks(const Request& request, const Fit& fit, BlockPlan& plan) {
    unsigned fewest_cores = std::numeric_limits<unsigned>::max();
    unsigned fewest_threads = fewest_cores;
    unsigned whole_core = 1;
    for (const Shape* shape : fit.shapes) {
        const unsigned cores = cores_per_block(shape->hardware);
        const unsigned threads = usable_threads(shape->hardware, request);
        fewest_cores = std::min(fewest_cores, cores);
        fewest_threads = std::min(fewest_threads, cores * threads);
        if (fit.blocks > 1)
            whole_core = std::lcm(whole_core, threads);
    }
    plan.one_task_per_core = fewest_threads < whole_core;
    plan.tasks_per_block =
        plan.one_task_per_core ? fewest_cores : fewest_threads / whole_core * whole_core;
}

/// Slurm takes one figure for all nodes, so the smallest share is the one that always fits.
std::optional<Mebibytes> memory_for(const Request& request, const Fit& fit, bool is_named,
                                    Mebibytes limit) {
    if (is_named && request.memory_per_gpu > 0 && fit.demand.memory > 0 && !fit.has_extra_devices)
        return std::nullopt;
    if (request.all_memory)
        return fit.demand.memory;
    Mebibytes share = std::numeric_limits<Mebibytes>::max();
    Mebibytes needed = 0;
    for (const Shape* shape : fit.shapes) {
        share = std::min(share, memory_of_blocks(shape->hardware, fit.blocks));
        needed = std::max(needed, memory_needed(shape->hardware, request, fit.demand));
    }
    // Past the limit, Slurm would add CPUs, and with them another socket.
    return std::max(fit.demand.memory, std::min({share, limit, is_named ? needed : share}));
}

unsigned most_threads(const Fit& fit) {
    unsigned most = 1;
    for (const Shape* shape : fit.shapes)
        most = std::max(most, shape->hardware.threads_per_core);
    return most;
}

void bind_devices(const Fit& fit, BlockPlan& plan) {
    plan.gres_per_job = fit.demand.uneven_totals;
    plan.enforce_binding = fit.binding != GresBinding::none;
    for (const Gres& gres : fit.demand.gres) {
        if (std::ranges::none_of(fit.demand.uneven_totals,
                                 [&](const Gres& total) { return total.is_like(gres); }))
            plan.gres_per_node.push_back(gres);
        if (fit.binding == GresBinding::per_socket)
            plan.gres_per_socket.push_back({gres.name, gres.type, gres.count / fit.blocks});
        if (fit.binding == GresBinding::richest_socket)
            plan.gres_per_job.push_back({gres.name, gres.type, gres.count * fit.demand.nodes});
    }
}

std::string unfit_nodes(const Candidates& candidates, const Fit& fit) {
    std::vector<std::string_view> hosts;
    for (const Candidate& candidate : candidates.shapes)
        if (std::ranges::count(fit.shapes, candidate.shape) == 0)
            hosts.push_back(candidate.shape->hosts);
    return joined(hosts, ",");
}

} // namespace

std::uint64_t parse_blocks(std::string_view text) {
    const auto blocks = parse_count(trim(text));
    if (!blocks || *blocks == 0)
        throw Error("{} is not a number of blocks: ask for --blocks=1 or more", quote(text));
    return *blocks;
}

bool runs_in_blocks(const ShapeIndex& index, std::string_view queues) {
    return std::ranges::any_of(index.queues(queues), shares_blocks);
}

bool needs_blocks(const ShapeIndex& index, const Request& request) {
    const auto queues = index.queues(request.queues);
    const auto with_blocks = std::ranges::find_if(queues, shares_blocks);
    if (with_blocks == queues.end() && request.blocks > 0)
        throw Error("queue {} is not shared by blocks: drop --blocks, or name another with -p",
                    quote(request.queues.empty() ? queues.front()->name : request.queues));
    if (with_blocks != queues.end() && !std::ranges::all_of(queues, shares_blocks))
        throw Error("queue {} is shared by blocks, but not all of {} are: name one kind with -p",
                    (*with_blocks)->name, quote(request.queues));
    return with_blocks != queues.end();
}

Request completed_in_blocks(Request request, QueueSettings settings) {
    if (request.blocks > 0) {
        settings.default_memory = {};
        settings.memory_per_gpu = settings.cpus_per_gpu = 0;
    }
    return completed(std::move(request), settings);
}

BlockPlan plan_blocks(const ShapeIndex& index, Request request, SelectQuirks quirks,
                      const QueueSettings& settings) {
    const bool memory_is_named = names_memory(request);
    const bool wants_whole_cores = request.tasks_per_core == 1;
    request = completed_in_blocks(std::move(request), settings);
    // The plan's tasks are not the user's, so this says in threads what the user said in tasks.
    if (wants_whole_cores && request.cpus_per_task <= 1 && request.cpus_per_gpu == 0)
        request.threads_per_core = 1;
    const Candidates candidates = index.candidates(request);
    const auto fit = search_blocks(request, candidates, quirks);
    if (!fit)
        throw Error("{}", explain_refusal(request, candidates, quirks));

    const Constraint preference(request.preference, index.properties());
    BlockPlan plan{
        .whole_nodes = !request.whole_nodes.empty() || fit->blocks == every_block,
        .excluded_nodes = unfit_nodes(candidates, *fit),
        .shapes = fit->shapes,
        .can_meet_preference = std::ranges::any_of(
            fit->shapes, [&](const Shape* shape) { return preference.allows(shape->properties); }),
        .nodes = fit->demand.nodes};
    if (plan.whole_nodes)
        return plan;

    plan.blocks = fit->blocks;
    if (allocates_by_core(candidates))
        plan.cores_per_block = cores_per_block(fit->shapes.front()->hardware);
    plan.one_thread_per_core = request.threads_per_core == 1;
    choose_tasks(request, *fit, plan);
    if (settings.one_task_per_core && !plan.one_task_per_core)
        plan.tasks_per_core = plan.one_thread_per_core ? 1 : most_threads(*fit);
    plan.memory = memory_for(request, *fit, memory_is_named,
                             settings.most_memory(times(plan.blocks, plan.tasks_per_block)));
    bind_devices(*fit, plan);
    return plan;
}

} // namespace mortise
