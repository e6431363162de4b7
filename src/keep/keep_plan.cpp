#include "keep/keep_plan.hpp"

#include "keep/keep_layout.hpp"
#include "keep/one_task.hpp"
#include "request/capacity.hpp"
#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"

#include <algorithm>

namespace mortise {
namespace {

void refuse_counters(const Request& request) {
    for (const auto* list : request.gres_lists())
        if (const auto counter = std::ranges::find_if(*list, is_counter); counter != list->end())
            throw Error("{} is Mortise's own resource, which it adds by itself: leave it out",
                        noun_for(*counter));
}

Mebibytes least_memory_per_cpu(const Candidates& candidates) {
    Mebibytes least = std::numeric_limits<Mebibytes>::max();
    for (const Candidate& candidate : candidates.shapes) {
        const Shape& shape = *candidate.shape;
        least = std::min({least, shape.hardware.memory / shape.hardware.cpus(),
                          spare(Meter::memory, shape) / spare(Meter::cores, shape) /
                              shape.hardware.threads_per_core});
    }
    return or_one(least);
}

/// Kept cores come with the kept memory, so that a job on them never waits for any other.
Mebibytes memory_for(const Request& request, const Candidates& candidates) {
    const Mebibytes usual = least_memory_per_cpu(candidates);
    const NodeFootprint footprint(request, candidates.named_nodes);
    Mebibytes least = usual;
    for (const Candidate& candidate : candidates.shapes) {
        const Shape& shape = *candidate.shape;
        const NodePart part{footprint.tasks_on_node().least, 1};
        if (shape.kept_for_device().memory == 0 || !footprint.wants_devices() ||
            !footprint.finds_devices(shape.hardware, part))
            continue;
        const Use use = footprint.use(shape.hardware, part);
        const unsigned threads = usable_threads(shape.hardware, request);
        if (use.cores <= shape.hardware.cores())
            least = std::min(least, (shape.keep->memory * use.devices +
                                     excess(Meter::cores, shape, use) * threads * usual) /
                                        (use.cores * threads));
    }
    return or_one(least);
}

/// With --ntasks-per-gpu, later releases may give a node the CPUs for only one of its GPUs.
bool may_get_too_few_cpus(const Request& request) {
    return request.shuts_out.empty() && devices_in(request.gres_per_node, "gpu") > 1;
}

/// Slurm applies --ntasks-per-gpu to every GRES, and would want so many tasks for each unit. So
/// the job gets the same GPUs and tasks by the node, on the fewest nodes among which they divide.
KeepPlan plan_by_node(Request request, const Candidates& candidates,
                      const KeepCounters& keep_counters) {
    if (request.tasks_per_node == 0)
        request.tasks_per_node =
            times(request.tasks_per_gpu, devices_in(request.gres_per_node, "gpu"));
    const NodeFootprint asked(request, candidates.named_nodes);
    const std::uint64_t per_gpu = std::exchange(request.tasks_per_gpu, 0);
    const bool is_total = asked.shared_devices() > 0;
    request.gres_per_job = job_totals(asked.request());
    const auto on_nodes = [&](std::uint64_t nodes) {
        Request even = spread_evenly({request, candidates.named_nodes}, nodes, false);
        even.tasks_per_node =
            is_total ? divide_up(asked.tasks(), nodes) : asked.tasks_on_node().most;
        even.tasks =
            is_total ? times(asked.shared_devices(), per_gpu) : times(even.tasks_per_node, nodes);
        return even;
    };
    const auto suits = [&](std::uint64_t nodes) {
        const NodeFootprint even(on_nodes(nodes), candidates.named_nodes);
        return asked.shared_devices() % nodes == 0 &&
               reach(even, candidates, leaving_kept(even)).suffices;
    };
    std::uint64_t nodes = asked.nodes().least;
    const std::uint64_t most = std::min(asked.nodes().most, nodes_in(candidates.shapes));
    while (is_total && nodes <= most && !suits(nodes))
        ++nodes;
    const Request even = on_nodes(nodes > most ? asked.nodes().least : nodes);

    KeepPlan plan = choose_layout(even, candidates, keep_counters);
    plan.nodes = even.min_nodes;
    plan.tasks = even.tasks;
    plan.tasks_per_node = even.tasks_per_node;
    add_spread_devices(request, even, plan);
    if (asked.request().gres_per_job.empty())
        plan.gres_per_job = request.gres_per_job;
    return plan;
}

/// Odd tasks in a layout that is set become one, as one_task.hpp explains. So do those of a device
/// job whose last node has fewer tasks, which later releases may never start.
void merge_odd_tasks(const Request& request, const Candidates& candidates,
                     const KeepCounters& keep_counters, KeepPlan& plan) {
    const NodeFootprint asked(request, candidates.named_nodes);
    const std::uint64_t nodes = plan.nodes > 0 ? plan.nodes : asked.nodes().most;
    const std::uint64_t tasks =
        plan.tasks_per_node > 0 ? plan.tasks_per_node : asked.tasks_on_node().most;
    const bool is_set = nodes == 1 || plan.tasks_per_node > 0 ||
                        (request.tasks_per_node > 0 && nodes == asked.nodes().least);
    const bool is_odd = has_odd_tasks(request, candidates);
    const bool is_ragged = keep_counters.quirks().stalls_ragged_tasks && asked.wants_devices() &&
                           request.tasks % tasks != 0;
    const std::uint64_t cpus = times(tasks, or_one(request.cpus_per_task));
    if (!is_set || !(is_odd || is_ragged) || tasks == 1 || cpus > most_task_cpus ||
        request.tasks_per_core + request.tasks_per_socket > 0 || request.lists_tasks ||
        !request.gres_per_task.empty() || !plan.gres_per_task.empty())
        return;
    plan.nodes = nodes;
    plan.hides_tasks = true;
    plan.cpus_per_task = cpus;
}

} // namespace

Request with_all_tasks(Request request) {
    if (request.bare_cpus > 0)
        request.tasks =
            divide_up(std::exchange(request.bare_cpus, 0), or_one(request.cpus_per_task));
    return request;
}

bool runs_beside_kept(const ShapeIndex& index, std::string_view queues) {
    return std::ranges::any_of(index.queues(queues),
                               [](const Queue* queue) { return queue != nullptr && queue->keep; });
}

Mebibytes default_memory_per_cpu(const ShapeIndex& index, const std::string& queues) {
    return least_memory_per_cpu(index.candidates({.queues = queues}));
}

KeepPlan plan_keep(const ShapeIndex& index, const KeepCounters& keep_counters, Request request,
                   const QueueSettings& settings) {
    refuse_counters(request);
    request = completed(with_all_tasks(request), settings);
    const Candidates candidates = index.candidates(request);
    const bool has_memory = names_memory(request);
    if (!has_memory)
        request.memory_per_cpu =
            std::min(request.shuts_out.empty() ? memory_for(request, candidates)
                                               : least_memory_per_cpu(candidates),
                     settings.most_memory(1));
    // Beside any GRES, Slurm wants a core for each task even under --overcommit.
    request.overcommit =
        request.overcommit && request.gres_per_task.empty() && request.tasks_per_gpu == 0;
    const std::uint64_t nodes = NodeFootprint(request, candidates.named_nodes).nodes().least;
    if (request.overcommit) {
        request.tasks = request.min_nodes = request.max_nodes = nodes;
        request.tasks_per_node = 0;
    }
    KeepPlan plan = choose_layout(request, candidates, keep_counters);
    if (request.overcommit) {
        plan.hides_tasks = true;
        plan.nodes = nodes;
    } else if (auto merged = has_counters(plan.gres_per_node)
                                 ? plan_as_one_task(request, candidates, keep_counters)
                                 : std::nullopt) {
        plan = std::move(*merged);
    } else if (request.tasks_per_gpu > 0 &&
               (has_counters(plan.gres_per_node) || may_get_too_few_cpus(request))) {
        plan = plan_by_node(request, candidates, keep_counters);
    } else if (has_counters(plan.gres_per_node)) {
        merge_odd_tasks(request, candidates, keep_counters, plan);
    }
    if (request.has_reserved_cores) // other jobs may hold every counter of cores
        for (auto* list : {&plan.gres_per_node, &plan.gres_per_task})
            std::erase_if(*list, counts_cores);
    plan.memory_per_cpu = has_memory ? 0 : request.memory_per_cpu;
    return plan;
}

} // namespace mortise
