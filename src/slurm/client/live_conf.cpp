#include "slurm/client/live_conf.hpp"

#include "slurm/client/job_list.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/job_fields.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {
namespace {

using Settings = std::vector<std::pair<const char*, std::string>>;

/// ACCOUNTING_ENFORCE_NO_JOBS, which is in a private header and the same in every release.
constexpr unsigned enforces_no_jobs = 1U << 5U;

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

const char* word_if(bool holds, const char* word) {
    return holds ? word : "";
}

/// Empty for a partition that has the cluster's.
const char* preemption_of(std::uint16_t bits) {
    if (bits == NO_VAL16)
        return "";
    return (bits & PREEMPT_MODE_SUSPEND) != 0   ? "SUSPEND"
           : (bits & PREEMPT_MODE_REQUEUE) != 0 ? "REQUEUE"
           : (bits & PREEMPT_MODE_CANCEL) != 0  ? "CANCEL"
                                                : "OFF";
}

/// Empty if it is up.
const char* state_of(const partition_info_t& queue) {
    switch (queue.state_up) {
    case PARTITION_UP:
        return "";
    case PARTITION_DOWN:
        return "DOWN";
    case PARTITION_DRAIN:
        return "DRAIN";
    default:
        return "INACTIVE";
    }
}

template <typename Partition>
std::uint64_t most_cpus_per_socket(const Partition& queue) {
    if constexpr (requires { queue.max_cpus_per_socket; })
        return given(queue.max_cpus_per_socket);
    else
        return 0;
}

template <typename Conf>
std::string preempt_parameters(const Conf& settings) {
    if constexpr (requires { settings.preempt_params; })
        return text_of(settings.preempt_params);
    else
        return "";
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
                   {"Dynamic", word_if((node.node_state & NODE_STATE_DYNAMIC_NORM) != 0, "YES")},
                   {"Extra", text_of(node.extra)},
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
                                                      : "NO"},
               {"State", state_of(queue)},
               {"RootOnly", word_if((queue.flags & PART_FLAG_ROOT_ONLY) != 0, "YES")},
               {"Hidden", word_if((queue.flags & PART_FLAG_HIDDEN) != 0, "YES")},
               {"AllowGroups", text_of(queue.allow_groups)},
               {"AllowAccounts", text_of(queue.allow_accounts)}});
    if (whole)
        add(line, {{"SelectTypeParameters", selection_of(queue.cr_type)},
                   {"PreemptMode", preemption_of(queue.preempt_mode)},
                   {"PriorityTier", std::to_string(queue.priority_tier)},
                   {"QOS", text_of(queue.qos_char)},
                   {"Alternate", text_of(queue.alternate)},
                   {"MaxCPUsPerNode", std::to_string(given(queue.max_cpus_per_node))},
                   {"MaxCPUsPerSocket", std::to_string(most_cpus_per_socket(queue))}});
    return line;
}

Owned<slurm_conf_t, free_settings> load_settings() {
    slurm_conf_t* raw = nullptr;
    check(slurm_load_ctl_conf(0, &raw), "report its settings");
    return Owned<slurm_conf_t, free_settings>(raw);
}

/// Those that setting_table.cpp refuses with some feature, or that render weighs.
Settings limited_settings(const slurm_conf_t& conf) {
    return {{"AccountingStorageEnforce",
             word_if((conf.accounting_storage_enforce & enforces_no_jobs) != 0, "nojobs")},
            {"AuthType", text_of(conf.authtype)},
            {"FederationParameters", text_of(conf.fed_params)},
            {"NodeFeaturesPlugins", text_of(conf.node_features_plugins)},
            {"PreemptMode", preemption_of(conf.preempt_mode)},
            {"PreemptType", text_of(conf.preempt_type)},
            {"PreemptParameters", preempt_parameters(conf)},
            {"PrioritySiteFactorPlugin", text_of(conf.site_factor_plugin)},
            {"PrivateData", word_if((conf.private_data & PRIVATE_DATA_NODES) != 0, "nodes")},
            {"SchedulerParameters", text_of(conf.sched_params)},
            {"SlurmdParameters", text_of(conf.slurmd_params)}};
}

/// Empty if the cluster is in none.
std::string federation_name() {
    void* raw = nullptr;
    check(slurm_load_federation(&raw), "report its federation");
    const Owned<slurmdb_federation_rec_t, slurm_destroy_federation_rec> federation(
        static_cast<slurmdb_federation_rec_t*>(raw));
    return federation ? text_of(federation->name) : "";
}

/// No setting says that a site keeps JSON in AdminComment, but its jobs show it.
void add_json_comment(slurmconf::ConfLine& line) {
    JobList list({.only_this_cluster = true});
    list.fetch_news();
    for (std::size_t position = 0; position < list.size(); ++position)
        if (const status::Job job = list.read(position); job.admin_comment.starts_with('{')) {
            line.push_back(
                {"admincomment", "AdminComment", "JSON", {fmt::format("job {}", job.id)}});
            return;
        }
}

constexpr std::uint16_t every_node = SHOW_ALL | SHOW_FUTURE;

/// Slurm 22.05 lists no cloud node that is powered down, but answers for it by name.
void add_unlisted_nodes(std::vector<slurmconf::ConfLine>& lines, std::set<std::string>& listed,
                        const std::string& hosts, bool whole) {
    for (std::string name : expand_hosts(hosts)) {
        node_info_msg_t* raw = nullptr;
        if (!listed.insert(name).second)
            continue;
        check(slurm_load_node_single(&raw, name.data(), every_node), "report on node " + name);
        const NodeList reply(raw);
        for (const node_info_t& node : records(reply))
            if (node.name != nullptr)
                lines.push_back(node_line(node, whole));
    }
}

std::vector<slurmconf::ConfLine> load_lines(bool whole) {
    std::vector<slurmconf::ConfLine> lines(1);
    add(lines.front(), {{"ClusterName", text_of(compat_conf()->cluster_name)}});
    node_info_msg_t* raw_nodes = nullptr;
    check(slurm_load_node(0, &raw_nodes, every_node), "list its nodes");
    const NodeList nodes(raw_nodes);
    std::set<std::string> listed;
    for (const node_info_t& node : records(nodes))
        if (node.name != nullptr) {
            lines.push_back(node_line(node, whole));
            listed.insert(node.name);
        }

    partition_info_msg_t* raw_queues = nullptr;
    check(slurm_load_partitions(0, &raw_queues, SHOW_ALL), "list its queues");
    const QueueList queues(raw_queues);
    for (const partition_info_t& queue : records(queues)) {
        add_unlisted_nodes(lines, listed, text_of(queue.nodes), whole);
        lines.push_back(queue_line(queue, whole));
    }
    return lines;
}

} // namespace

std::vector<slurmconf::ConfLine> live_nodes_and_queues(const Controller& /*controller*/) {
    std::vector<slurmconf::ConfLine> lines = load_lines(false);
    if (const std::string type = text_of(load_settings()->select_type); type.ends_with("linear"))
        add(lines.front(), {{"SelectType", type}});
    return lines;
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
                        {"PrEpPlugins", text_of(settings->prep_plugins)},
                        {"PriorityType", text_of(settings->priority_type)},
                        {"SelectType", text_of(settings->select_type)},
                        {"SelectTypeParameters", selection_of(settings->select_type_param)}});
    add(lines.front(), limited_settings(*settings));
    add(lines.front(), {{"Federation", federation_name()}});
    add_json_comment(lines.front());
    return lines;
}

} // namespace mortise::slurm
