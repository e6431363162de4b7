#include "slurm/live_conf.hpp"

#include "site/text.hpp"
#include "slurm/replies.hpp"
#include "slurm/request_fields.hpp"

namespace mortise::slurm {
namespace {

adopt::ConfLine line_of(std::initializer_list<std::pair<const char*, std::string>> settings) {
    adopt::ConfLine line;
    for (const auto& [key, value] : settings)
        line.push_back({lower_case(key), key, value, {"slurmctld"}});
    return line;
}

adopt::ConfLine node_line(const node_info_t& node) {
    return line_of({{"NodeName", node.name},
                    {"CPUs", std::to_string(node.cpus)},
                    {"Sockets", std::to_string(node.sockets)},
                    {"CoresPerSocket", std::to_string(node.cores)},
                    {"ThreadsPerCore", std::to_string(node.threads)},
                    {"RealMemory", std::to_string(node.real_memory)},
                    {"Features", text_of(node.features)},
                    {"Gres", text_of(node.gres)}});
}

adopt::ConfLine queue_line(const partition_info_t& queue) {
    return line_of({{"PartitionName", text_of(queue.name)},
                    {"Nodes", text_of(queue.nodes)},
                    {"Default", (queue.flags & PART_FLAG_DEFAULT) != 0 ? "YES" : "NO"},
                    {"DefaultTime", std::to_string(given(queue.default_time))},
                    {"MaxTime", std::to_string(given(queue.max_time))},
                    {"OverSubscribe", queue.max_share == 0 ? "EXCLUSIVE" : "NO"}});
}

} // namespace

std::vector<adopt::ConfLine> live_conf() {
    std::vector<adopt::ConfLine> lines{
        line_of({{"ClusterName", text_of(slurm_conf.cluster_name)}})};
    node_info_msg_t* raw_nodes = nullptr;
    check(slurm_load_node(0, &raw_nodes, SHOW_ALL), "list its nodes");
    const NodeList nodes(raw_nodes);
    for (const node_info_t& node : records(nodes))
        if (node.name != nullptr)
            lines.push_back(node_line(node));

    partition_info_msg_t* raw_queues = nullptr;
    check(slurm_load_partitions(0, &raw_queues, SHOW_ALL), "list its queues");
    const QueueList queues(raw_queues);
    for (const partition_info_t& queue : records(queues))
        lines.push_back(queue_line(queue));
    return lines;
}

} // namespace mortise::slurm
