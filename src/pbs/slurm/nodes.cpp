#include "pbs/slurm/nodes.hpp"

#include "fpga/placement/node_feature.hpp"
#include "pbs/slurm/errors.hpp"
#include "request/gres.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/job_fields.hpp"
#include "status/node_status.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {
namespace {

/// "gpu:k40:2(S:0,1),fpga:1".
std::uint64_t gpus_in(std::string_view list) {
    return devices_in(status::parse_gres_in_use(list).counts, "gpu");
}

pbs::Words faults_of(const node_info_t& node) {
    const auto base = node.node_state & NODE_STATE_BASE;
    pbs::Words faults;
    if (base == NODE_STATE_UNKNOWN || base == NODE_STATE_FUTURE)
        faults.emplace_back("state-unknown");
    if (base == NODE_STATE_DOWN || (node.node_state & NODE_STATE_NO_RESPOND) != 0)
        faults.emplace_back("down");
    if ((node.node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) != 0)
        faults.emplace_back("offline");
    if ((node.node_state & NODE_STATE_RES) != 0)
        faults.emplace_back("reserve");
    return faults;
}

pbs::Node describe(const node_info_t& record, std::time_t now) {
    pbs::Node node{.name = record.name, .faults = faults_of(record)};
    const std::string features = text_of(record.features);
    for (const std::string_view feature : split(features, ","))
        if (feature != feature_of_node(node.name))
            node.properties.emplace_back(feature);
    node.cpus = node.slots = record.cpus_efctv;
    const unsigned held = allocated_on(record).cpus;
    node.is_in_use = held > 0;
    node.is_full = held >= node.cpus;
    node.is_asleep = (record.node_state & NODE_STATE_POWERED_DOWN) != 0;
    node.memory = record.real_memory;
    node.gpus = gpus_in(text_of(record.gres));
    node.held = {held, allocated_on(record).memory, gpus_in(text_of(record.gres_used))};
    node.load = static_cast<double>(given(record.cpu_load)) / 100;
    node.seen = record.slurmd_start_time != 0 && !node.is_in("down") ? now : 0;
    node.note = text_of(record.reason).empty() ? text_of(record.comment) : record.reason;
    return node;
}

std::optional<std::chrono::seconds> limit_of(std::uint32_t minutes) {
    if (given(minutes) == 0)
        return std::nullopt;
    return std::chrono::minutes(minutes);
}

} // namespace

std::vector<pbs::Node> all_nodes() {
    node_info_msg_t* raw = nullptr;
    call_as_pbs([&] { return slurm_load_node(0, &raw, SHOW_ALL | SHOW_DETAIL); });
    const NodeList reply(raw);
    const std::time_t now = std::time(nullptr);
    std::vector<pbs::Node> nodes;
    for (const node_info_t& node : records(reply))
        if (node.name != nullptr)
            nodes.push_back(describe(node, now));
    return nodes;
}

std::vector<pbs::QueueStatus> all_queues() {
    partition_info_msg_t* raw = nullptr;
    call_as_pbs([&] { return slurm_load_partitions(0, &raw, SHOW_ALL); });
    const QueueList reply(raw);
    std::vector<pbs::QueueStatus> queues;
    for (const partition_info_t& partition : records(reply)) {
        Queue queue{.name = text_of(partition.name),
                    .share = partition.max_share == 0 ? Share::nodes : Share::cores,
                    .default_walltime = limit_of(partition.default_time),
                    .max_walltime = limit_of(partition.max_time)};
        if (!text_of(partition.nodes).empty())
            queue.nodes = expand_hosts(partition.nodes);
        queues.insert((partition.flags & PART_FLAG_DEFAULT) != 0 ? queues.begin() : queues.end(),
                      {std::move(queue), (partition.state_up & PARTITION_SUBMIT) != 0,
                       (partition.state_up & PARTITION_SCHED) != 0});
    }
    return queues;
}

} // namespace mortise::slurm
