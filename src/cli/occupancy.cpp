#include "cli/occupancy.hpp"

#include "policy/arithmetic.hpp"
#include "policy/gpu_numbering.hpp"

#include <algorithm>
#include <unordered_map>

namespace mortise::cli {
namespace {

NodeUse idle_node(const std::string& name, const Hardware& hardware) {
    NodeUse node{.status = {.name = name, .state = "unknown"}, .hardware = &hardware};
    node.blocks.resize(hardware.sockets);
    unsigned index = 0;
    for (const std::size_t position : slurm_gpu_order(hardware)) {
        const Gpu& gpu = hardware.gpus[position];
        node.blocks[gpu.socket].gpus.push_back({index++, gpu.type, gpu.vendor});
    }
    index = 0;
    for (const Fpga& card : hardware.fpgas)
        node.blocks[card.socket].fpgas.push_back({index++, card.type, card.vendor});
    return node;
}

void add_holding(NodeUse& node, const slurm::ActiveJob& job, const slurm::Holding& holding) {
    for (unsigned socket = 0; socket < node.blocks.size(); ++socket) {
        BlockUse& block = node.blocks[socket];
        const auto cores =
            static_cast<unsigned>(std::ranges::count_if(holding.cores, [&](unsigned core) {
                return core / node.hardware->cores_per_socket == socket;
            }));
        bool holds_device = false;
        for (const auto& [devices, held] :
             {std::pair(&block.gpus, &holding.gpus), std::pair(&block.fpgas, &holding.fpgas)})
            for (DeviceUse& device : *devices)
                if (std::ranges::count(*held, device.index) > 0) {
                    device.holder = &job;
                    holds_device = true;
                }
        block.cores_held += cores;
        if (cores > 0 || holds_device)
            block.holders.push_back({&job, cores});
    }
}

/// Turns `kept` from the amount for one device into that for all the idle ones.
void judge_idle_devices(NodeUse& node) {
    unsigned cores = node.hardware->cores();
    std::vector<DeviceUse*> idle;
    for (BlockUse& block : node.blocks) {
        cores -= std::min(cores, block.cores_held);
        for (auto* kind : {&block.gpus, &block.fpgas})
            for (DeviceUse& device : *kind)
                if (device.holder == nullptr)
                    idle.push_back(&device);
    }
    const Mebibytes memory = beyond(node.hardware->memory, node.status.memory_held);
    const auto usable =
        std::min<std::uint64_t>(cores, memory / (node.kept ? node.kept->memory : 1));
    for (std::size_t position = usable; position < idle.size(); ++position)
        idle[position]->stranded = true;
    if (node.kept)
        node.kept = {node.kept->cores * static_cast<unsigned>(idle.size()),
                     node.kept->memory * idle.size()};
}

} // namespace

std::vector<NodeUse> occupancy(const Site& site, const std::vector<slurm::NodeStatus>& nodes,
                               const std::vector<slurm::ActiveJob>& jobs) {
    std::vector<NodeUse> result;
    for (const NodeGroup& group : site.groups)
        for (const std::string& name : group.names)
            result.push_back(idle_node(name, group.hardware));
    std::unordered_map<std::string, NodeUse*> by_name;
    for (NodeUse& node : result)
        by_name[node.status.name] = &node;

    for (const Queue& queue : site.queues)
        for (const std::string& name : queue.nodes) {
            by_name.at(name)->share = queue.share;
            by_name.at(name)->kept = queue.keep;
        }
    for (const slurm::NodeStatus& status : nodes)
        if (by_name.contains(status.name))
            by_name.at(status.name)->status = status;
    for (const slurm::ActiveJob& job : jobs)
        for (const slurm::Holding& holding : job.holdings)
            if (by_name.contains(holding.node))
                add_holding(*by_name.at(holding.node), job, holding);

    std::ranges::for_each(result, judge_idle_devices);

    // Releases differ in whether the controller tells a part-used node from a full one.
    for (NodeUse& node : result)
        if (node.status.state == "allocated" &&
            std::ranges::any_of(node.blocks, [&](const BlockUse& block) {
                return block.cores_held < node.hardware->cores_per_socket;
            }))
            node.status.state = "mixed";
    return result;
}

} // namespace mortise::cli
