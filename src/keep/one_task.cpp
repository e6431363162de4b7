#include "keep/one_task.hpp"

#include "keep/keep_layout.hpp"
#include "request/capacity.hpp"
#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"

#include <algorithm>

namespace mortise {
namespace {

bool would_be_trimmed(const Request& request, const Candidates& candidates, std::uint64_t nodes) {
    const NodeDemand demand = demand_on(request, nodes);
    return request.cpus_per_gpu > 0 ||
           demand.cpus > times(demand.tasks, or_one(request.cpus_per_task)) ||
           (!request.gres_per_task.empty() && has_odd_tasks(request, candidates));
}

Request as_one_task(Request request, const NodeDemand& demand, const Candidates& candidates) {
    std::uint64_t cpus = demand.cpus;
    if (request.tasks_per_core > 0)
        for (const Candidate& candidate : candidates.shapes) {
            const Hardware& hardware = candidate.shape->hardware;
            cpus = std::max(cpus, times(cores_needed(hardware, request, demand),
                                        usable_threads(hardware, request)));
        }
    request.tasks = request.min_nodes = request.max_nodes = demand.nodes;
    request.cpus_per_task = cpus;
    request.tasks_per_node = request.tasks_per_core = request.tasks_per_gpu = 0;
    request.cpus_per_gpu = request.min_cpus_per_node = 0;
    request.gres_per_node = demand.gres;
    request.gres_per_job = request.gres_per_task = {};
    return request;
}

} // namespace

bool has_odd_tasks(const Request& request, const Candidates& candidates) {
    return request.cpus_per_task != 1 &&
           std::ranges::any_of(candidates.shapes, [&](const Candidate& candidate) {
               const unsigned threads = usable_threads(candidate.shape->hardware, request);
               return request.cpus_per_task % threads != 0;
           });
}

std::optional<KeepPlan> plan_as_one_task(const Request& request, const Candidates& candidates,
                                         const KeepCounters& keep_counters) {
    const Span span = NodeFootprint(request, candidates.named_nodes).nodes();
    if (request.tasks_per_socket > 0 || request.lists_tasks || !request.gres_per_socket.empty() ||
        !would_be_trimmed(request, candidates, span.least))
        return std::nullopt;
    const std::uint64_t most = std::min(span.most, nodes_in(candidates.shapes));
    for (std::uint64_t nodes = span.least; nodes <= most; ++nodes) {
        const NodeDemand demand = demand_on(request, nodes);
        if (!demand.uneven_totals.empty())
            continue;
        const NodeFootprint one(as_one_task(request, demand, candidates), candidates.named_nodes);
        if (one.request().cpus_per_task > most_task_cpus ||
            !reach(one, candidates, leaving_kept(one)).suffices)
            continue;
        KeepPlan plan = choose_layout(one.request(), candidates, keep_counters);
        plan.nodes = nodes;
        plan.hides_tasks = plan.replaces_gres = true;
        plan.cpus_per_task = one.request().cpus_per_task;
        plan.gres_per_node.insert(plan.gres_per_node.begin(), demand.gres.begin(),
                                  demand.gres.end());
        return plan;
    }
    return std::nullopt;
}

} // namespace mortise
