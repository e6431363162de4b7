#include "request/queue_settings.hpp"

#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

bool wants_gpus(const Request& request) {
    return devices_in(demand_on(request, 1).gres, "gpu") > 0;
}

void add_default_memory(const QueueSettings& settings, Request& request) {
    if (settings.memory_per_gpu > 0 && wants_gpus(request))
        request.memory_per_gpu = settings.memory_per_gpu;
    else if (settings.default_memory.per_cpu)
        request.memory_per_cpu = settings.default_memory.size;
    else
        request.memory_per_node = settings.default_memory.size;
}

/// Past MaxMemPerCPU, Slurm does not refuse a job, but gives it more CPUs.
void add_cpus_for_memory(const QueueSettings& settings, Request& request) {
    const Mebibytes most_per_cpu = settings.max_memory.size;
    if (const std::uint64_t factor = divide_up(request.memory_per_cpu, most_per_cpu); factor > 1) {
        request.cpus_per_task = times(or_one(request.cpus_per_task), factor);
        request.memory_per_cpu = divide_up(request.memory_per_cpu, factor);
    }
    const std::uint64_t cpus = divide_up(request.memory_per_node, most_per_cpu);
    if (cpus <= or_one(request.min_cpus_per_node))
        return;
    request.min_cpus_per_node = cpus;
    if (request.tasks_per_node > 0 && request.cpus_per_gpu == 0)
        request.cpus_per_task = divide_up(cpus, request.tasks_per_node);
    if (!settings.spreads_added_cpus || request.tasks == 0 || request.tasks_per_node > 0)
        return;
    const std::uint64_t nodes = or_one(request.min_nodes);
    const std::uint64_t each = divide_up(times(cpus, nodes), request.tasks);
    request.min_cpus_per_node = times(each, request.tasks) / nodes;
    if (request.cpus_per_gpu == 0)
        request.cpus_per_task = std::max(request.cpus_per_task, each);
}

std::optional<std::chrono::seconds> as_walltime(std::uint64_t minutes) {
    return minutes > 0 ? std::optional(std::chrono::seconds(minutes * 60)) : std::nullopt;
}

} // namespace

Mebibytes QueueSettings::most_memory(std::uint64_t cpus) const {
    return max_memory.size == 0 ? std::numeric_limits<Mebibytes>::max()
                                : times(max_memory.size, max_memory.per_cpu ? cpus : 1);
}

QueueSettings settings_for(std::span<const QueueSettings> known, std::string_view queues) {
    std::optional<QueueSettings> all;
    for (const std::string_view name : split(queues, ",")) {
        const auto one = std::ranges::find(known, name, &QueueSettings::name);
        if (one == known.end())
            continue;
        if (!all)
            all = *one;
        all->exclusive = all->exclusive || one->exclusive;
        // A limit for the node only refuses, and so changes no plan.
        if (one->max_memory.per_cpu &&
            (!all->max_memory.per_cpu || one->max_memory.size < all->max_memory.size))
            all->max_memory = one->max_memory;
    }
    return all.value_or(QueueSettings{});
}

bool names_memory(const Request& request) {
    return request.all_memory || request.memory_per_node > 0 || request.memory_per_cpu > 0 ||
           (request.memory_per_gpu > 0 && wants_gpus(request));
}

Request completed(Request request, const QueueSettings& settings) {
    if (settings.cpus_per_gpu > 0 && request.cpus_per_gpu + request.cpus_per_task == 0 &&
        wants_gpus(request))
        request.cpus_per_gpu = settings.cpus_per_gpu;
    if (!names_memory(request))
        add_default_memory(settings, request);
    if (settings.max_memory.per_cpu)
        add_cpus_for_memory(settings, request);
    if (settings.one_task_per_core && request.tasks_per_core == 0)
        request.tasks_per_core = 1;
    request.limits_gpu_cpus =
        settings.limits_gpu_cpus && request.tasks_per_core > 0 && request.cpus_per_gpu > 0;
    if (settings.exclusive && request.whole_nodes.empty())
        request.whole_nodes = request.shuts_out = "OverSubscribe=EXCLUSIVE";
    return request;
}

Site following(Site site, std::span<const QueueSettings> live) {
    for (Queue& queue : site.queues) {
        const auto settings = std::ranges::find(live, queue.name, &QueueSettings::name);
        if (settings == live.end())
            continue;
        queue.default_walltime = as_walltime(settings->default_minutes);
        queue.max_walltime = as_walltime(settings->max_minutes);
    }
    return site;
}

} // namespace mortise
