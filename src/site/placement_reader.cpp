#include "site/placement_reader.hpp"

#include "site/block.hpp"
#include "site/device_blocks.hpp"
#include "util/strings.hpp"

#include <unordered_map>

namespace mortise {
namespace {

/// The first queue that has a node in blocks.
struct BlockQueue {
    const Queue* queue = nullptr;
    Field key;
};
using BlockQueues = std::unordered_map<std::string, BlockQueue>;

void read_keys(const Section& table, Queue& queue) {
    if (const auto block = table.find("block")) {
        if (queue.share != Share::blocks)
            block->fail(
                fmt::format(R"(queue {} is shared by {}: remove block, or set share = "blocks")",
                            queue.name, name_of(queue.share)));
        queue.block = static_cast<BlockKind>(block->choice(block_kind_names));
    }
    if (const auto near = table.find("near")) {
        queue.near = near->flag();
        if (queue.near && queue.share != Share::cores)
            near->fail(
                fmt::format("queue {} hands out whole {} with their devices: remove near, or share",
                            queue.name, name_of(queue.share)));
    }
}

Hardware in_blocks(const std::string& node, const Hardware& real, const BlockQueue& first) try {
    Hardware hardware = first.queue->block == BlockKind::device ? divided(real) : real;
    // Slurm would put a second job on what the first leaves of a larger one.
    for (const Block& block : blocks_of(hardware))
        if (block.cores >= 2 * cores_per_block(hardware))
            throw Error(
                "os_cores = {} leaves one block {} and another {}: set them aside more evenly",
                quote(as_ranges(hardware.os_cores)), counted(cores_per_block(hardware), "core"),
                block.cores);
    return hardware;
} catch (const Error& error) {
    first.key.fail(fmt::format("on {}, {}", node, error.what()));
}

/// A group whose nodes are in queues of several kinds becomes several, in the same order.
std::vector<NodeGroup> divide_groups(const std::vector<NodeGroup>& groups,
                                     const BlockQueues& queues) {
    std::vector<NodeGroup> result;
    for (const NodeGroup& group : groups) {
        const std::size_t first = result.size();
        std::map<BlockKind, Hardware> made;
        for (const std::string& node : group.names) {
            const Hardware* hardware = &group.hardware;
            if (const auto own = queues.find(node); own != queues.end()) {
                const BlockKind kind = own->second.queue->block;
                if (!made.contains(kind))
                    made[kind] = in_blocks(node, group.hardware, own->second);
                hardware = &made[kind];
            }
            if (result.size() == first || result.back().hardware.parts != hardware->parts)
                result.push_back({{}, *hardware, group.properties, group.keep});
            result.back().names.push_back(node);
        }
    }
    return result;
}

} // namespace

void read_placement(const std::vector<Section>& queue_tables, Site& site) {
    BlockQueues first_queue;
    for (std::size_t position = 0; position < queue_tables.size(); ++position) {
        const Section& table = queue_tables[position];
        Queue& queue = site.queues[position];
        read_keys(table, queue);
        if (queue.share != Share::blocks)
            continue;
        const Field key = table.find("block").value_or(table.require("name", ""));
        for (const std::string& node : queue.nodes)
            if (const Queue* other =
                    first_queue.try_emplace(node, BlockQueue{&queue, key}).first->second.queue;
                other->block != queue.block)
                key.fail(fmt::format("queues {} and {} divide {} into unlike blocks: give both the "
                                     "same block, or separate nodes",
                                     other->name, queue.name, node));
    }
    site.groups = divide_groups(site.groups, first_queue);
}

} // namespace mortise
