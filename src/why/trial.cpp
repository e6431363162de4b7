#include "why/trial.hpp"

#include "budget/pricing/max_cost.hpp"
#include "request/node_demand.hpp"
#include "status/job_layout.hpp"
#include "submit/record.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"

namespace mortise::why {
namespace {

std::uint64_t time_limit_of(const ClusterState& cluster, const Job& job) {
    std::uint64_t minutes = job.minutes;
    for (const QueueSettings& queue : cluster.snapshot().queues)
        if (minutes == 0 && queue.name == job.request.queues)
            minutes = queue.max_minutes;
    return minutes > 0 ? minutes : longest_limit.count();
}

std::vector<Gres> counters_among(std::vector<Gres> list) {
    std::erase_if(list, std::not_fn(is_counter));
    return list;
}

/// In the terms of sbatch's options.
Request as_options(Request request) {
    for (auto* list : {&request.gres_per_job, &request.gres_per_node, &request.gres_per_socket,
                       &request.gres_per_task})
        *list = without_counters(*list);
    if (request.min_cpus_per_node <=
        times(or_one(request.cpus_per_task), or_one(request.tasks_per_node)))
        request.min_cpus_per_node = 0; // which Slurm has only derived
    if (request.tasks == 0 && request.max_nodes == 0 && request.gres_per_job.empty())
        request.max_nodes = request.min_nodes = or_one(request.min_nodes);
    return request;
}

void put_in_blocks(const BlockPlan& plan, TrialRequest& trial) {
    const Request& request = trial.request;
    trial.on_each_block = plan.gres_per_socket;
    trial.request = {.queues = request.queues,
                     .blocks = plan.blocks,
                     .min_nodes = plan.nodes,
                     .max_nodes = plan.nodes,
                     .required_nodes = request.required_nodes,
                     .excluded_nodes = request.excluded_nodes,
                     .constraint = request.constraint,
                     .gres_per_node = demand_on(request, plan.nodes).gres};
}

void put_beside_kept(const KeepPlan& plan, TrialRequest& trial) {
    trial.counters_per_node = counters_among(plan.gres_per_node);
    trial.counters_per_task = counters_among(plan.gres_per_task);
    Request& request = trial.request;
    if (plan.nodes > 0)
        request.min_nodes = request.max_nodes = plan.nodes;
    if (plan.tasks_per_node > 0)
        request.tasks_per_node = plan.tasks_per_node;
    if (plan.memory_per_cpu > 0)
        request.memory_per_cpu = plan.memory_per_cpu;
}

void put_near(const NearPlan& plan, TrialRequest& trial) {
    Request& request = trial.request;
    request.cores_per_socket = std::max(request.cores_per_socket, plan.cores_on_socket);
    if (plan.nodes > 0) {
        request.min_nodes = request.max_nodes = plan.nodes;
        request.tasks_per_node = plan.tasks_per_node;
    }
}

bool is_planned_near(const ClusterState& cluster, const Request& request) try {
    const QueueSettings settings = settings_for(cluster.snapshot().queues, request.queues);
    return plan_job(cluster.index(), request, settings, cluster.snapshot().quirks).near.has_value();
} catch (const Error&) {
    return false; // the site has changed since
}

} // namespace

TrialRequest trial_of(const ClusterState& cluster, const Job& job) {
    TrialRequest trial{.request = as_options(job.request),
                       .minutes = time_limit_of(cluster, job),
                       .counters_per_node = counters_among(job.request.gres_per_node),
                       .counters_per_task = counters_among(job.request.gres_per_task)};
    if (runs_in_blocks(cluster.index(), job.request.queues))
        if (const Layout layout = layout_of(cluster.index(), job, cluster.snapshot().quirks);
            blocks_in(layout) > 0)
            put_in_blocks(std::get<BlockPlan>(layout), trial);
    if (const auto asked = read_record(job.admin_comment).submitted.request;
        asked && runs_near(cluster.index(), job.request.queues))
        trial.is_near = is_planned_near(cluster, *asked);
    return trial;
}

std::optional<Wish> wish_of(const ClusterState& cluster, const Job& job) {
    const std::uint64_t minutes = time_limit_of(cluster, job);
    if (policy_for(cluster.index(), job.request) == Policy::none)
        return Wish{as_options(job.request), minutes};
    const Submitted submitted = read_record(job.admin_comment).submitted;
    if (!submitted.request)
        return std::nullopt;
    Request request = as_options(with_all_tasks(*submitted.request));
    // No plan changes these two, and `scontrol update` may have.
    request.queues = job.request.queues;
    request.constraint = job.request.constraint;
    return Wish{request, minutes, submitted.unfunded_nodes};
}

TrialRequest trial_of(const ClusterState& cluster, const Wish& wish) {
    const QueueSettings settings = settings_for(cluster.snapshot().queues, wish.request.queues);
    const Plan plan = plan_job(cluster.index(), wish.request, settings, cluster.snapshot().quirks);
    TrialRequest trial{.request = std::holds_alternative<BlockPlan>(plan.layout)
                                      ? plan.completed
                                      : completed(wish.request, settings),
                       .minutes = wish.minutes,
                       .is_near = plan.near.has_value(),
                       .is_advice = true,
                       .is_new = wish.is_new};
    add_hosts(trial.request.excluded_nodes, plan.excluded_nodes);
    add_hosts(trial.request.excluded_nodes, wish.unfunded_nodes);
    trial.request.blocks = 0; // so that on nodes with blocks it needs them all
    if (blocks_in(plan.layout) > 0)
        put_in_blocks(std::get<BlockPlan>(plan.layout), trial);
    if (const auto* keep = std::get_if<KeepPlan>(&plan.layout))
        put_beside_kept(*keep, trial);
    if (plan.near)
        put_near(*plan.near, trial);
    return trial;
}

} // namespace mortise::why
