#include "slurm/client/live_conf.hpp"

#include "slurm/client/replies.hpp"
#include "slurm/common/job_fields.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {
namespace {

using Settings = std::vector<std::pair<const char*, std::string>>;

/// One without a value is left out.
void add(slurmconf::ConfLine& line, const Settings& settings) {
    for (const auto& [key, value] : settings)
        if (!value.empty())
            line.push_back({lower_case(key), key, value, {"slurmctld"}});
}

std::string selection_of(std::uint16_t bits) {
    const char* unit = (bits & by_socket) != 0 ? "CR_Socket"
                       : (bits & by_core) != 0 ? "CR_Core"
                       : (bits & by_cpu) != 0  ? "CR_CPU"
                                               : "";
    return *unit == '\0' ? "" : fmt::format("{}{}", unit, (bits & by_memory) != 0 ? "_Memory" : "");
}

slurmconf::ConfLine node_line(const node_info_t& node, bool whole) {
    slurmconf::ConfLine line;
    add(line, {{"NodeName", node.name},
               {"CPUs", std::to_string(node.cpus)},
               {"Sockets", std::to_string(node.sockets)},
               {"CoresPerSocket", std::to_string(node.cores)},
               {"ThreadsPerCore", std::to_string(node.threads)},
               {"RealMemory", std::to_string(node.real_memory)},
               {"MemSpecLimit", std::to_string(node.mem_spec_limit)},
               {"Features", text_of(node.features)},
               {"Gres", text_of(node.gres)}});
    if (whole)
        add(line, {{"CoreSpecCount", std::to_string(node.core_spec_cnt)},
                   {"CpuSpecList", text_of(node.cpu_spec_list)},
                   {"RestrictedCoresPerGPU", std::to_string(restricted_cores_of(node))},
                   {"State", node.slurmd_start_time == 0 ? "UNKNOWN" : ""},
                   {"Reason", text_of(node.reason)}});
    return line;
}

slurmconf::ConfLine queue_line(const partition_info_t& queue, bool whole) {
    slurmconf::ConfLine line;
    const bool is_shared = (queue.max_share & ~SHARED_FORCE) > 1;
    add(line, {{"PartitionName", text_of(queue.name)},
               {"Nodes", text_of(queue.nodes)},
               {"Default", (queue.flags & PART_FLAG_DEFAULT) != 0 ? "YES" : "NO"},
               {"DefaultTime", std::to_string(given(queue.default_time))},
               {"MaxTime", std::to_string(given(queue.max_time))},
               {"OverSubscribe", queue.max_share == 0 ? "EXCLUSIVE"
                                 : is_shared          ? "YES"
                                                      : "NO"}});
    if (whole)
        add(line, {{"SelectTypeParameters", selection_of(queue.cr_type)}});
    return line;
}

Owned<slurm_conf_t, free_settings> load_settings() {
    slurm_conf_t* raw = nullptr;
    check(slurm_load_ctl_conf(0, &raw), "report its settings");
    return Owned<slurm_conf_t, free_settings>(raw);
}

std::vector<slurmconf::ConfLine> load_lines(bool whole) {
    std::vector<slurmconf::ConfLine> lines(1);
    add(lines.front(), {{"ClusterName", text_of(compat_conf()->cluster_name)}});
    node_info_msg_t* raw_nodes = nullptr;
    check(slurm_load_node(0, &raw_nodes, SHOW_ALL), "list its nodes");
    const NodeList nodes(raw_nodes);
    for (const node_info_t& node : records(nodes))
        if (node.name != nullptr)
            lines.push_back(node_line(node, whole));

    partition_info_msg_t* raw_queues = nullptr;
    check(slurm_load_partitions(0, &raw_queues, SHOW_ALL), "list its queues");
    const QueueList queues(raw_queues);
    for (const partition_info_t& queue : records(queues))
        lines.push_back(queue_line(queue, whole));
    return lines;
}

} // namespace

std::vector<slurmconf::ConfLine> live_nodes_and_queues(const Controller& /*controller*/) {
    return load_lines(false);
}

std::vector<slurmconf::ConfLine> live_conf(const Controller& /*controller*/) {
    std::vector<slurmconf::ConfLine> lines = load_lines(true);
    const auto settings = load_settings();
    add(lines.front(), {{"AccountingStorageTRES", text_of(settings->accounting_storage_tres)},
                        {"AccountingStorageType", text_of(settings->accounting_storage_type)},
                        {"CliFilterPlugins", text_of(settings->cli_filter_plugins)},
                        {"GresTypes", text_of(settings->gres_plugins)},
                        {"HealthCheckProgram", text_of(settings->health_check_program)},
                        {"JobSubmitPlugins", text_of(settings->job_submit_plugins)},
                        {"PriorityType", text_of(settings->priority_type)},
                        {"SelectType", text_of(settings->select_type)},
                        {"SelectTypeParameters", selection_of(settings->select_type_param)}});
    return lines;
}

} // namespace mortise::slurm
