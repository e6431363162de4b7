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

std::optional<Mebibytes> memory_for(const Request& request, const Fit& fit) {
    if (request.memory_per_gpu > 0 && fit.demand.memory > 0)
        return std::nullopt;
    if (request.all_memory || fit.demand.memory > 0)
        return fit.demand.memory;
    // Slurm takes one figure for all nodes, so the smallest share is the one that always fits.
    Mebibytes least = std::numeric_limits<Mebibytes>::max();
    for (const Shape* shape : fit.shapes)
        least = std::min(least, memory_of_blocks(shape->hardware, fit.blocks));
    return least;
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
    // Slurm takes the queue from the reservation only after this decision.
    const auto& all = index.site().queues;
    if (request.in_reservation && request.queues.empty() && all.size() > 1 &&
        (index.site().has_blocks() || index.site().has_keep()))
        throw Error("a reservation may belong to any of this site's {} queues: name one with -p",
                    all.size());
    return with_blocks != queues.end();
}

BlockPlan plan_blocks(const ShapeIndex& index, Request request, SelectQuirks quirks) {
    // The plan's tasks are not the user's, so this says in threads what the user said in tasks.
    if (request.tasks_per_core == 1 && request.cpus_per_task <= 1 && request.cpus_per_gpu == 0)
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
    plan.one_thread_per_core = request.threads_per_core == 1;
    choose_tasks(request, *fit, plan);
    plan.memory = memory_for(request, *fit);
    bind_devices(*fit, plan);
    return plan;
}

} // namespace mortise
