#include "status/occupancy.hpp"

#include "util/arithmetic.hpp"

#include <algorithm>
#include <unordered_map>

namespace mortise::status {
namespace {

std::vector<BlockUse> idle_blocks(const Hardware& hardware) {
    std::vector<BlockUse> blocks;
    for (const Block& block : blocks_of(hardware))
        blocks.push_back({block});
    for (const DeviceKind& kind : device_kinds) {
        unsigned index = 0;
        for (const Device& device : devices_by_index(hardware, kind))
            std::ranges::find_if(blocks, [&](const Block& block) {
                return block.has(device);
            })->devices.push_back({device, index++});
    }
    return blocks;
}

void add_holding(NodeUse& node, const Job& job, const Holding& holding, bool borrows = false) {
    node.shards_held += holding.shards;
    if (job.state == "suspended")
        node.suspended.push_back(&job);
    node.memory_borrowed += borrows ? job.allocation.memory / job.holdings.size() : 0;
    for (BlockUse& block : node.blocks) {
        const unsigned cores = holding.cores_in(block);
        bool holds_device = false;
        for (DeviceUse& device : block.devices)
            if (device.holder == nullptr &&
                std::ranges::count(holding.devices, DeviceId{device.kind, device.index}) > 0) {
                device.holder = &job;
                holds_device = true;
            }
        block.cores_held += cores;
        block.cores_borrowed += borrows ? cores : 0;
        if (cores > 0 || holds_device)
            block.holders.push_back({&job, cores});
    }
}

/// A node says how many cores are held, but not which, so those beside held devices are taken
/// first.
void add_unseen(NodeUse& node) {
    add_holding(node, unseen_job(), {.devices = node.status.gres_held.devices});
    std::uint64_t cores = divide_up(node.status.cpus_held, node.hardware->threads_per_core);
    std::vector<BlockUse*> blocks;
    for (BlockUse& block : node.blocks) {
        cores = beyond(cores, block.cores_held);
        blocks.push_back(&block);
    }
    const auto has_unseen = [](const BlockUse* block) {
        return !block->holders.empty() && block->holders.back().job == &unseen_job();
    };
    std::ranges::stable_partition(blocks, has_unseen);
    for (BlockUse* block : blocks) {
        const auto taken =
            static_cast<unsigned>(std::min(cores, beyond(block->cores, block->cores_held)));
        if (taken > 0 && !has_unseen(block))
            block->holders.push_back({&unseen_job()});
        if (taken > 0)
            block->holders.back().cores = taken;
        block->cores_held += taken;
        cores -= taken;
    }
}

void place_kept_cores(NodeUse& node, unsigned for_each) {
    unsigned left = node.kept->cores;
    for (const bool anywhere : {false, true})
        for (BlockUse& block : node.blocks) {
            const auto idle = std::ranges::count(block.devices, nullptr, &DeviceUse::holder);
            const auto room =
                static_cast<unsigned>(beyond(block.cores, block.cores_held + block.cores_kept));
            const unsigned kept =
                std::min({left, room, anywhere ? left : for_each * static_cast<unsigned>(idle)});
            block.cores_kept += kept;
            left -= kept;
        }
}

/// Turns `kept` from the amount for one device into that for all the idle ones.
void judge_idle_devices(NodeUse& node) {
    unsigned cores = node.hardware->cores();
    std::vector<DeviceUse*> idle;
    for (BlockUse& block : node.blocks) {
        cores -= std::min(cores, block.cores_held - block.cores_borrowed);
        for (DeviceUse& device : block.devices)
            if (device.holder == nullptr)
                idle.push_back(&device);
    }
    const std::uint64_t usable =
        std::min(beyond(cores, node.cores_reserved),
                 node.memory_for_devices() / or_one(node.kept ? node.kept->memory : 1));
    for (std::size_t position = usable; position < idle.size(); ++position)
        idle[position]->stranded = true;
    if (const auto each = node.kept) {
        node.kept = {each->cores * static_cast<unsigned>(idle.size()), each->memory * idle.size()};
        place_kept_cores(node, each->cores);
    }
}

std::map<std::string, std::uint64_t> idle_cores_of(const Reservation& reservation,
                                                   const Snapshot& snapshot) {
    if (reservation.cores.empty() || reservation.start > snapshot.now ||
        reservation.end <= snapshot.now)
        return {};
    auto idle = reservation.cores;
    for (const Job& job : snapshot.jobs)
        if (job.reservation == reservation.name)
            for (const Holding& holding : job.holdings)
                idle[holding.node] = beyond(idle[holding.node], holding.cores.size());
    return idle;
}

std::vector<NodeUse> idle_nodes(const Site& site) {
    std::vector<NodeUse> nodes;
    for (const NodeGroup& group : site.groups) {
        const std::vector<BlockUse> blocks = idle_blocks(group.hardware);
        for (const std::string& name : group.names)
            nodes.push_back({.status = {.name = name, .state = "unknown"},
                             .hardware = &group.hardware,
                             .kept = group.keep,
                             .blocks = blocks});
    }
    return nodes;
}

void follow_queue(NodeUse& node, const Queue& queue) {
    node.share = queue.share;
    if (!node.kept && queue.keep && queue.keep->cores > 0)
        node.kept = queue.keep;
}

} // namespace

bool NodeUse::is_empty() const {
    return std::ranges::all_of(blocks, [](const BlockUse& block) { return block.holders.empty(); });
}

std::uint64_t NodeUse::free_cores() const {
    std::uint64_t free = 0;
    for (const BlockUse& block : blocks)
        free += beyond(block.cores, block.cores_held);
    return free;
}

Mebibytes NodeUse::memory_for_devices() const {
    return beyond(hardware->memory + memory_borrowed, status.memory_held);
}

std::string_view NodeUse::state_of(const BlockUse& block, const DeviceUse& device) const {
    if (device.holder != nullptr)
        return "held";
    if (!takes_jobs())
        return "unavailable";
    if (share == Share::blocks && !block.holders.empty())
        return "unused";
    return device.stranded ? "stranded" : "free";
}

const Job& unseen_job() {
    static const Job job{.label = "?", .user = "another user", .state = "running"};
    return job;
}

std::vector<NodeUse> occupancy(const Site& site, const Snapshot& snapshot) {
    if (snapshot.hides_nodes)
        return {};
    std::vector<NodeUse> result = idle_nodes(site);
    std::unordered_map<std::string, NodeUse*> by_name;
    for (NodeUse& node : result)
        by_name[node.status.name] = &node;

    for (const Queue& queue : site.queues)
        for (const std::string& name : queue.nodes)
            follow_queue(*by_name.at(name), queue);
    for (const NodeStatus& status : snapshot.nodes)
        if (by_name.contains(status.name))
            by_name.at(status.name)->status = status;
    for (const Reservation& reservation : snapshot.reservations)
        for (const auto& [node, cores] : idle_cores_of(reservation, snapshot))
            if (by_name.contains(node))
                by_name.at(node)->cores_reserved += cores;
    for (const Job& job : snapshot.jobs)
        for (const Holding& holding : job.holdings)
            if (by_name.contains(holding.node))
                add_holding(*by_name.at(holding.node), job, holding,
                            site.lends_to(job.request.queues));

    if (snapshot.hides_jobs)
        std::ranges::for_each(result, add_unseen);
    std::ranges::for_each(result, judge_idle_devices);

    // Releases differ in whether the controller tells a part-used node from a full one.
    for (NodeUse& node : result)
        if (node.status.state == "allocated" &&
            std::ranges::any_of(
                node.blocks, [](const BlockUse& block) { return block.cores_held < block.cores; }))
            node.status.state = "mixed";
    return result;
}

} // namespace mortise::status
