#include "request/node_footprint.hpp"

#include "request/node_demand.hpp"
#include "site/gpu_parts.hpp"
#include "util/arithmetic.hpp"

#include <algorithm>

namespace mortise {

NodeFootprint::NodeFootprint(Request request, std::uint64_t named_nodes)
    : request_(std::move(request)) {
    gather_asks();
    for (const Ask& ask : asks_) {
        if (request_.tasks == 0 && ask.per_job > 0)
            request_.tasks = ask.per_task > 0 ? divide_up(ask.per_job, ask.per_task)
                                              : times(ask.per_job, request_.tasks_per_gpu);
        if (ask.per_node == 0 && ask.per_task == 0)
            shared_devices_ = std::max(shared_devices_, ask.per_job);
    }
    settle_spans(named_nodes);
}

void NodeFootprint::gather_asks() {
    const auto gather = [&](const std::vector<Gres>& list, std::uint64_t Ask::*field,
                            std::uint64_t factor) {
        for (const Gres& gres : list) {
            if (!gres.is_device())
                continue;
            auto ask = std::ranges::find_if(
                asks_, [&](const Ask& known) { return known.device.is_like(gres); });
            if (ask == asks_.end())
                ask = asks_.insert(ask, {gres});
            (*ask).*field = std::clamp(times(gres.count, factor), (*ask).*field, absurd_count);
        }
    };
    gather(request_.gres_per_node, &Ask::per_node, 1);
    gather(request_.gres_per_socket, &Ask::per_node, or_one(request_.sockets_per_node));
    gather(request_.gres_per_task, &Ask::per_task, 1);
    gather(job_totals(request_), &Ask::per_job, 1);
}

void NodeFootprint::settle_spans(std::uint64_t named_nodes) {
    const std::uint64_t tasks = request_.tasks;
    std::uint64_t each = request_.tasks_per_node;
    if (each == 0 && tasks == 0)
        each = or_one(request_.tasks_per_gpu > 0
                          ? times(request_.tasks_per_gpu, count_named("gpu", {}))
                          : request_.tasks_per_socket * or_one(request_.sockets_per_node));

    nodes_.least =
        std::max({or_one(request_.min_nodes), named_nodes, each > 0 ? divide_up(tasks, each) : 0});
    // Each node needs a task, and one of the devices that the nodes share.
    std::uint64_t most = request_.max_nodes > 0 ? request_.max_nodes : absurd_count;
    if (request_.max_nodes == 0 && each > 0 && (tasks > 0 || shared_devices_ == 0))
        most = nodes_.least;
    for (const std::uint64_t limit : {tasks, shared_devices_})
        most = limit > 0 ? std::min(most, limit) : most;
    nodes_.most = std::max(nodes_.least, most);

    if (tasks == 0) {
        tasks_on_node_ = {each, each};
        return;
    }
    const std::uint64_t busiest =
        std::min(or_one(beyond(tasks, nodes_.least - 1)), each > 0 ? each : tasks);
    tasks_on_node_ = {std::min(busiest, or_one(beyond(tasks, times(nodes_.most - 1, busiest)))),
                      busiest};
}

std::uint64_t NodeFootprint::count(const Ask& ask, NodePart part) const {
    if (ask.per_node > 0 || ask.per_task > 0)
        return std::max(ask.per_node, std::min(times(ask.per_task, part.tasks), absurd_count));
    if (nodes_.most == 1)
        return ask.per_job;
    if (request_.tasks_per_gpu > 0)
        return divide_up(part.tasks, request_.tasks_per_gpu);
    return std::min(part.share, ask.per_job);
}

/// Devices of a named type also satisfy a request for any type.
std::uint64_t NodeFootprint::count_named(std::string_view name, NodePart part) const {
    std::uint64_t typed = 0;
    std::uint64_t untyped = 0;
    for (const Ask& ask : asks_)
        if (ask.device.name == name)
            (ask.device.type.empty() ? untyped : typed) += count(ask, part);
    return std::max(typed, untyped);
}

bool NodeFootprint::wants_shards() const {
    return shards({}).most > 0;
}

Span NodeFootprint::shards(NodePart part) const {
    const std::uint64_t sure =
        std::max(devices_in(request_.gres_per_node, shard_gres),
                 times(devices_in(request_.gres_per_task, shard_gres), part.tasks));
    return {sure, std::max(sure, devices_in(request_.gres_per_job, shard_gres))};
}

Span NodeFootprint::share_on(const Hardware& hardware) const {
    if (nodes_.most == 1)
        return {or_one(shared_devices_), or_one(shared_devices_)};
    return {1, or_one(std::min<std::uint64_t>(beyond(shared_devices_, nodes_.least - 1),
                                              hardware.devices()))};
}

std::vector<Gres> NodeFootprint::devices(NodePart part) const {
    std::vector<Gres> list;
    list.reserve(asks_.size());
    for (const Ask& ask : asks_)
        list.push_back({ask.device.name, ask.device.type, count(ask, part)});
    return list;
}

Use NodeFootprint::use(const Hardware& hardware, NodePart part) const {
    const std::uint64_t gpus = count_named("gpu", part);
    const std::uint64_t cpus =
        std::max({times(request_.overcommit ? 1 : part.tasks, or_one(request_.cpus_per_task)),
                  times(gpus, request_.cpus_per_gpu), request_.min_cpus_per_node});
    const std::uint64_t cores =
        cores_needed(hardware, request_, {.tasks = part.tasks, .cpus = cpus});
    std::uint64_t devices = 0;
    for (const DeviceKind& kind : device_kinds)
        devices += count_named(kind.name, part);
    // Slurm counts memory for every thread that it hands out, asked for or not.
    const std::uint64_t threads = times(cores, usable_threads(hardware, request_));
    return {cores,
            std::max({request_.memory_per_node, times(threads, request_.memory_per_cpu),
                      times(gpus, request_.memory_per_gpu)}),
            devices};
}

bool NodeFootprint::finds_devices(const Hardware& hardware, NodePart part) const {
    return std::ranges::all_of(asks_, [&](const Ask& ask) {
        return count(ask, part) <= devices_in_node(hardware, ask.device);
    });
}

bool NodeFootprint::fits(const Hardware& hardware, NodePart part) const {
    const Use taken = use(hardware, part);
    return taken.cores <= hardware.cores() && taken.memory <= hardware.memory &&
           finds_devices(hardware, part);
}

} // namespace mortise
