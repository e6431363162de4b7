#include "near/near_plan.hpp"

#include "request/node_demand.hpp"
#include "request/node_footprint.hpp"
#include "util/arithmetic.hpp"

#include <algorithm>

namespace mortise {
namespace {

/// Zero if the node lacks them.
unsigned sockets_for_devices(const Hardware& hardware, const NodeDemand& demand) {
    for (unsigned sockets = 1; sockets <= hardware.sockets; ++sockets)
        if (std::ranges::all_of(demand.gres, [&](const Gres& gres) {
                return !gres.is_device() || gres.count <= most_devices(hardware, gres, sockets);
            }))
            return sockets;
    return 0;
}

/// Whether one socket has all the devices, and the cores beside what it keeps for its others.
bool fits_one_socket(const Shape& shape, const NodeDemand& demand, const Use& use) {
    return std::ranges::any_of(blocks_of(shape.hardware), [&](const Block& block) {
        std::uint64_t devices = 0;
        for_each_device(shape.hardware,
                        [&](const Device& device) { devices += block.has(device) ? 1U : 0U; });
        return use.cores + shape.kept_for_device().cores * beyond(devices, use.devices) <=
                   block.cores &&
               std::ranges::all_of(demand.gres, [&](const Gres& gres) {
                   return !gres.is_device() ||
                          gres.count <= devices_in_block(shape.hardware, block, gres);
               });
    });
}

/// On all of a node's sockets it is near anyway. Slurm wants a core on each that gives a device.
bool fits_some_sockets(const Shape& shape, const NodeDemand& demand, const Use& use) {
    const unsigned sockets = sockets_for_devices(shape.hardware, demand);
    const std::uint64_t kept =
        shape.kept_for_device().cores * beyond(shape.hardware.devices(), use.devices);
    return sockets > 1 && sockets < shape.hardware.sockets && use.cores >= sockets &&
           use.cores + kept <= times(sockets, cores_per_block(shape.hardware));
}

} // namespace

bool runs_near(const ShapeIndex& index, std::string_view queues) {
    return std::ranges::any_of(index.queues(queues),
                               [](const Queue* queue) { return queue != nullptr && queue->near; });
}

std::optional<NearPlan> plan_near(const ShapeIndex& index, const Request& request,
                                  SelectQuirks quirks, bool keeps_by_socket) {
    const Candidates candidates = index.candidates(request);
    const NodeFootprint footprint(request, candidates.named_nodes);
    if (!footprint.wants_devices() || request.disables_binding || !request.whole_nodes.empty())
        return std::nullopt;
    const NodeDemand demand = demand_on(footprint.request(), footprint.nodes().least);
    const NodePart part{demand.tasks, or_one(divide_up(footprint.shared_devices(), demand.nodes))};
    std::uint64_t nodes = 0;
    std::uint64_t on_socket = absurd_count;
    for (const Candidate& candidate : candidates.shapes) {
        const Shape& shape = *candidate.shape;
        const Use use = footprint.use(shape.hardware, part);
        if (candidate.nodes == 0 || !footprint.fits(shape.hardware, part))
            continue;
        // What is kept for it may be on another socket, and it must not wait for more.
        if (shape.keep && !keeps_by_socket && use.cores <= shape.keep->cores * use.devices)
            return std::nullopt;
        const bool is_on_one = fits_one_socket(shape, demand, use);
        if (is_on_one || fits_some_sockets(shape, demand, use)) {
            nodes += candidate.nodes;
            on_socket = std::min(on_socket, is_on_one ? use.cores : 0);
        } else if (candidate.essential) {
            return std::nullopt;
        }
    }
    if (nodes < demand.nodes)
        return std::nullopt;
    if (quirks.binding_spills)
        return NearPlan{on_socket};
    // In a layout that is set, it would lose the CPUs of --mincpus that no task uses.
    if (request.tasks % demand.nodes != 0 || request.max_nodes > demand.nodes ||
        request.lists_tasks ||
        request.min_cpus_per_node > times(demand.tasks, or_one(request.cpus_per_task)))
        return std::nullopt;
    return NearPlan{.nodes = demand.nodes, .tasks_per_node = demand.tasks};
}

} // namespace mortise
