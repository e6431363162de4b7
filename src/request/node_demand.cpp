#include "request/node_demand.hpp"

#include "util/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

/// Several options may describe one resource (--gpus=4 --gpus-per-node=2); they do not add up.
void require(std::vector<Gres>& list, Gres gres, std::uint64_t count) {
    gres.count = count;
    for (Gres& known : list)
        if (known.is_like(gres)) {
            known.count = std::max(known.count, count);
            return;
        }
    list.push_back(std::move(gres));
}

std::uint64_t tasks_on_node(const Request& request, std::uint64_t nodes, std::uint64_t gpus) {
    if (request.tasks_per_node > 0)
        return request.tasks > 0 ? std::min(request.tasks, request.tasks_per_node)
                                 : request.tasks_per_node;
    if (request.tasks_per_gpu > 0)
        return or_one(times(request.tasks_per_gpu, gpus));
    if (request.tasks > 0)
        return divide_up(request.tasks, nodes);
    return or_one(request.tasks_per_socket * or_one(request.sockets_per_node));
}

} // namespace

std::vector<Gres> job_totals(const Request& request) {
    std::vector<Gres> totals = request.gres_per_job;
    if (request.tasks == 0)
        return totals;
    for (const Gres& gres : request.gres_per_task)
        require(totals, gres, times(gres.count, request.tasks));
    if (request.tasks_per_gpu > 0 &&
        devices_in(totals, "gpu") + devices_in(request.gres_per_node, "gpu") == 0)
        require(totals, {.name = "gpu"}, divide_up(request.tasks, request.tasks_per_gpu));
    return totals;
}

NodeDemand demand_on(const Request& request, std::uint64_t nodes) {
    NodeDemand demand{.nodes = nodes};
    for (const Gres& gres : request.gres_per_node)
        require(demand.gres, gres, gres.count);
    for (const Gres& gres : request.gres_per_socket) {
        demand.least_blocks = or_one(request.sockets_per_node);
        require(demand.gres, gres, times(gres.count, demand.least_blocks));
    }
    const std::vector<Gres> totals = job_totals(request);
    for (const Gres& gres : totals) {
        require(demand.gres, gres, divide_up(gres.count, nodes));
        if (gres.count % nodes != 0)
            demand.uneven_totals = totals;
    }

    demand.tasks = tasks_on_node(request, nodes, devices_in(demand.gres, "gpu"));
    for (const Gres& gres : request.gres_per_task)
        require(demand.gres, gres, times(gres.count, demand.tasks));
    if (request.tasks_per_socket > 0)
        demand.least_blocks =
            std::max(demand.least_blocks, divide_up(demand.tasks, request.tasks_per_socket));

    const std::uint64_t gpus = devices_in(demand.gres, "gpu");
    demand.cpus =
        std::max({times(request.overcommit ? 1 : demand.tasks, or_one(request.cpus_per_task)),
                  times(gpus, request.cpus_per_gpu), request.min_cpus_per_node,
                  divide_up(request.bare_cpus, nodes)});
    demand.memory = std::max({request.memory_per_node, times(demand.cpus, request.memory_per_cpu),
                              times(gpus, request.memory_per_gpu)});
    return demand;
}

std::uint64_t implied_cpus(const Request& request) {
    const std::uint64_t nodes = or_one(request.min_nodes);
    const std::uint64_t tasks =
        std::max(request.tasks, times(nodes, or_one(request.tasks_per_node)));
    return times(request.overcommit ? nodes : tasks, or_one(request.cpus_per_task));
}

std::uint64_t unexplained_cpus(Request request, std::uint64_t cpus) {
    request.overcommit = false;
    const std::uint64_t nodes = or_one(request.min_nodes);
    const std::uint64_t gpus = std::max(devices_in(request.gres_per_job, "gpu"),
                                        times(nodes, devices_in(request.gres_per_node, "gpu")));
    const std::uint64_t explained =
        std::max({implied_cpus(request), times(nodes, request.min_cpus_per_node),
                  times(gpus, request.cpus_per_gpu)});
    return cpus > explained ? cpus : 0;
}

std::uint64_t most_useful_nodes(const Request& request) {
    const std::uint64_t gpus = devices_in(job_totals(request), "gpu");
    if (request.tasks > 0 && gpus > 0)
        return std::min(request.tasks, gpus);
    return or_one(std::max(
        {request.tasks, gpus, divide_up(request.bare_cpus, or_one(request.cpus_per_task))}));
}

unsigned usable_threads(const Hardware& hardware, const Request& request) {
    return request.threads_per_core > 0 && request.threads_per_core < hardware.threads_per_core
               ? static_cast<unsigned>(request.threads_per_core)
               : hardware.threads_per_core;
}

std::uint64_t cores_needed(const Hardware& hardware, const Request& request,
                           const NodeDemand& demand) {
    const unsigned threads = usable_threads(hardware, request);
    const std::uint64_t cores = divide_up(demand.cpus, threads);
    if (request.tasks_per_core == 0 || request.overcommit)
        return cores;
    const std::uint64_t cores_per_task = divide_up(or_one(request.cpus_per_task), threads);
    // A core gives no more threads than its tasks use, also to the CPUs of --mincpus.
    const std::uint64_t used = times(request.tasks_per_core, or_one(request.cpus_per_task));
    const std::uint64_t each = std::min<std::uint64_t>(threads, used);
    // Those of --cpus-per-gpu then take all threads, once the sockets of the GPUs have no more
    // cores.
    const std::uint64_t gpus =
        request.limits_gpu_cpus ? demand.cpus / or_one(request.cpus_per_gpu) : 0;
    const std::uint64_t sockets = std::min<std::uint64_t>(
        hardware.sockets, divide_up(times(gpus, hardware.sockets), or_one(hardware.gpus.size())));
    return std::max({cores, divide_up(request.min_cpus_per_node, each),
                     std::min(divide_up(demand.cpus, each), sockets * cores_per_block(hardware)),
                     divide_up(times(demand.tasks, cores_per_task), request.tasks_per_core)});
}

Mebibytes memory_needed(const Hardware& hardware, const Request& request,
                        const NodeDemand& demand) {
    const std::uint64_t threads =
        times(cores_needed(hardware, request, demand), usable_threads(hardware, request));
    return std::max(demand.memory, times(threads, request.memory_per_cpu));
}

unsigned most_devices(const Hardware& hardware, const Gres& wanted, unsigned blocks) {
    std::vector<unsigned> counts = devices_by_block(hardware, wanted);
    std::ranges::sort(counts, std::greater{});
    return std::accumulate(counts.begin(), counts.begin() + blocks, 0U);
}

bool blocks_hold(const Hardware& hardware, unsigned blocks, const Request& request,
                 const NodeDemand& demand) {
    if (blocks > block_count(hardware) || blocks < demand.least_blocks ||
        (request.all_memory && blocks < block_count(hardware)))
        return false;
    return divide_up(cores_needed(hardware, request, demand), blocks) <=
               cores_per_block(hardware) &&
           memory_needed(hardware, request, demand) <= memory_of_blocks(hardware, blocks) &&
           std::ranges::all_of(demand.gres, [&](const Gres& gres) {
               return !gres.is_device() || gres.count <= most_devices(hardware, gres, blocks);
           });
}

} // namespace mortise
