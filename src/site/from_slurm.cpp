#include "site/from_slurm.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <unordered_map>

namespace mortise {
namespace {

Field name_in(const Section& table) {
    return table.require("name", "\"batch\"");
}

/// The table that puts each node in blocks or has it keep cores.
std::unordered_map<std::string, const Section*> placing_tables(const std::vector<Section>& written,
                                                               const Site& site) {
    std::unordered_map<std::string, const Section*> tables;
    for (const Section& table : written) {
        const auto share = table.find("share");
        const bool is_in_blocks =
            share ? static_cast<Share>(share->choice(share_names)) == Share::blocks
                  : table.find("block").has_value();
        if (const Queue* queue = site.find_queue(name_in(table).word());
            queue != nullptr && (is_in_blocks || table.find("keep")))
            for (const std::string& node : queue->nodes)
                tables.emplace(node, &table);
    }
    return tables;
}

} // namespace

std::vector<NodeGroup> take_nodes(std::vector<NodeGroup>& groups,
                                  const std::vector<std::string>& names) {
    const std::set<std::string> wanted(names.begin(), names.end());
    const auto is_wanted = [&](const std::string& node) { return wanted.contains(node); };
    std::vector<NodeGroup> taken;
    for (NodeGroup& group : groups) {
        NodeGroup part{{}, group.hardware, group.properties};
        std::ranges::copy_if(group.names, std::back_inserter(part.names), is_wanted);
        std::erase_if(group.names, is_wanted);
        if (!part.names.empty())
            taken.push_back(std::move(part));
    }
    std::erase_if(groups, [](const NodeGroup& group) { return group.names.empty(); });
    return taken;
}

QueueTables::QueueTables(const std::vector<Section>& written, const SlurmsSite& slurms) {
    const auto placing = placing_tables(written, slurms.site);
    std::vector<std::string> partitions;
    for (const Queue& queue : slurms.site.queues) {
        partitions.push_back(queue.name);
        const std::size_t before = all_.size();
        std::ranges::copy_if(written, std::back_inserter(all_), [&](const Section& table) {
            return name_in(table).word() == queue.name;
        });
        if (all_.size() > before || slurms.for_maintenance.contains(queue.name))
            continue;
        for (const std::string& node : queue.nodes)
            if (const auto table = placing.find(node); table != placing.end())
                name_in(*table->second)
                    .fail(fmt::format("Slurm's partition {} holds {} too: give it a [[queues]] "
                                      "table with the same share and keep",
                                      queue.name, node));
        made_.push_back(toml::table{{"name", queue.name}});
        all_.push_back({Field(made_.back(), ""), {"name"}});
    }
    for (const Section& table : written) {
        const std::string name = name_in(table).word();
        if (slurms.site.find_queue(name) != nullptr)
            continue;
        if (!table.find("nodes")) // as a partition of only dynamic nodes has
            name_in(table).fail(
                fmt::format("Slurm has no partition {} with nodes; did you mean {}?", quote(name),
                            quote(nearest(name, partitions))));
        all_.push_back(table);
    }
}

} // namespace mortise
