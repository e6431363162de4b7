#include "slurm/client/controller.hpp"

#include "os/process.hpp"
#include "slurm/client/job_list.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/job_fields.hpp"
#include "slurm/common/partition_settings.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <unistd.h>

#include <cerrno>
#include <map>
#include <span>
#include <unordered_map>

namespace mortise::slurm {
namespace {

std::string state_of(const node_info_t& node) {
    const auto base = node.node_state & NODE_STATE_BASE;
    if (base == NODE_STATE_DOWN || (node.node_state & NODE_STATE_NO_RESPOND) != 0)
        return "down";
    if ((node.node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) != 0)
        return base == NODE_STATE_IDLE ? "drained" : "draining";
    switch (base) {
    case NODE_STATE_IDLE:
        return "idle";
    case NODE_STATE_MIXED:
        return "mixed";
    case NODE_STATE_ALLOCATED:
        return "allocated";
    default:
        return "unknown";
    }
}

std::optional<std::uint32_t> first_to_answer() {
    for (std::uint32_t host = 0; host < compat_conf()->control_cnt; ++host)
        if (slurm_ping(static_cast<int>(host)) == SLURM_SUCCESS)
            return host;
    return std::nullopt;
}

std::vector<NodeStatus> statuses_in(node_info_msg_t* raw) {
    const NodeList reply(raw);
    std::vector<NodeStatus> nodes;
    for (const node_info_t& node : records(reply))
        if (node.name != nullptr)
            nodes.push_back({.name = node.name,
                             .state = state_of(node),
                             .reason = text_of(node.reason),
                             .extra = text_of(node.extra),
                             .cores = static_cast<unsigned>(node.sockets * node.cores),
                             .cpus_held = allocated_on(node).cpus,
                             .memory_held = allocated_on(node).memory,
                             .gres_held = status::parse_gres_in_use(text_of(node.gres_used)),
                             .registered = node.slurmd_start_time != 0,
                             .draining = (node.node_state & NODE_STATE_DRAIN) != 0,
                             .in_maintenance = (node.node_state & NODE_STATE_MAINT) != 0});
    return nodes;
}

/// False if PrivateData keeps the list from the caller.
bool is_granted(int status, std::string_view action) {
    if (status != SLURM_SUCCESS && errno == ESLURM_ACCESS_DENIED)
        return false;
    check(status, action);
    return true;
}

/// Without `nodes`, a job has no holdings.
std::vector<status::Job> list_jobs(const std::vector<NodeStatus>& nodes) {
    std::unordered_map<std::string, unsigned> cores;
    for (const NodeStatus& node : nodes)
        cores[node.name] = node.cores;
    JobQuery query{.with_requests = true, .with_user_names = true};
    if (!nodes.empty())
        query.cores_on = [&](const std::string& node) { return cores[node]; };
    JobList list(std::move(query));
    list.fetch_news();
    std::vector<status::Job> jobs;
    jobs.reserve(list.size());
    for (std::size_t position = 0; position < list.size(); ++position) {
        status::Job& job = jobs.emplace_back(list.read(position));
        if (job.het_job != 0)
            job.label = fmt::format("{}+{}", job.het_job, job.het_offset);
        // Slurm frees a job's cores as soon as it starts to end.
        if (!job.runs() || job.ending)
            job.holdings.clear();
        if (job.state == "suspended") // which keeps its devices and memory
            for (status::Holding& holding : job.holdings)
                holding.cores.clear();
    }
    return jobs;
}

status::QueueRules rules_of(const partition_info_t& queue) {
    const auto names = [](const char* list) {
        return lower_case(text_of(list)) == "all" ? "" : lower_case(text_of(list));
    };
    const auto mode =
        queue.preempt_mode == NO_VAL16 ? compat_conf()->preempt_mode : queue.preempt_mode;
    return {.name = text_of(queue.name),
            .is_for_all =
                queue.state_up == PARTITION_UP && names(queue.allow_groups).empty() &&
                (queue.flags & (PART_FLAG_HIDDEN | PART_FLAG_ROOT_ONLY | PART_FLAG_REQ_RESV)) == 0,
            .accounts = {names(queue.allow_accounts), names(queue.deny_accounts)},
            .qoses = {names(queue.allow_qos), names(queue.deny_qos)},
            .qos = lower_case(text_of(queue.qos_char)),
            .min_nodes = queue.min_nodes,
            .max_nodes = queue.max_nodes,
            .tier = queue.priority_tier,
            .is_preemptible = mode != PREEMPT_MODE_OFF};
}

/// Null if they are private.
QueueList load_queues() {
    partition_info_msg_t* raw = nullptr;
    is_granted(slurm_load_partitions(0, &raw, SHOW_ALL), "list its queues");
    return QueueList(raw);
}

template <typename Item>
std::vector<Item> each_of(const QueueList& queues, Item (*read)(const partition_info_t&)) {
    std::vector<Item> items;
    if (queues)
        std::ranges::transform(records(queues), std::back_inserter(items), read);
    return items;
}

status::Reservation reservation_of(const reserve_info_t& record) {
    status::Reservation reservation{text_of(record.name), text_of(record.node_list),
                                    record.start_time, record.end_time};
    for (const resv_core_spec_t& part : std::span(record.core_spec, record.core_spec_cnt))
        reservation.cores[text_of(part.node_name)] = numbers_in(text_of(part.core_id)).size();
    return reservation;
}

std::vector<status::Reservation> list_reservations() {
    std::vector<status::Reservation> reservations;
    if (reserve_info_msg_t* raw = nullptr;
        is_granted(slurm_load_reservations(0, &raw), "list its reservations")) {
        const ReservationList reply(raw);
        for (const reserve_info_t& one : std::span(reply->reservation_array, reply->record_count))
            reservations.push_back(reservation_of(one));
    }
    return reservations;
}

/// The C API only reads the texts of an update.
update_node_msg_t update_of_node(const std::string& node) {
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = const_cast<char*>(node.c_str());
    return update;
}

} // namespace

Controller::Controller(const std::filesystem::path& conf) : owns_library_(true) {
    if (conf.empty()) {
        slurm_init(nullptr);
        return;
    }
    // Given a missing file, libslurm retries for a minute and then exits.
    if (!std::filesystem::is_regular_file(conf))
        throw Error("{}: no such file: check SLURM_CONF", conf.string());
    setenv("SLURM_CONF", conf.c_str(), 1);
    slurm_init(conf.c_str());
}

Controller::~Controller() {
    if (owns_library_)
        slurm_fini();
}

Configuration Controller::configuration() const {
    return {text_of(compat_conf()->slurm_conf),
            text_of(compat_conf()->cluster_name),
            std::chrono::seconds(compat_conf()->kill_wait),
            compat_conf()->slurm_user_id,
            {compat_conf()->control_addr, compat_conf()->control_addr + compat_conf()->control_cnt},
            text_of(compat_conf()->mail_prog),
            text_of(compat_conf()->mail_domain),
            (compat_conf()->private_data & (PRIVATE_DATA_JOBS | PRIVATE_DATA_USAGE)) != 0,
            text_of(compat_conf()->sched_params),
            (compat_conf()->prolog_flags & PROLOG_FLAG_CONTAIN) != 0};
}

bool Controller::answers() const {
    return first_to_answer().has_value();
}

bool Controller::is_here() const {
    const auto first = first_to_answer();
    return first && short_host(compat_conf()->control_machine[*first]) == short_host(host_name());
}

std::vector<QueueSettings> Controller::queues() const {
    return each_of(load_queues(), settings_of);
}

std::vector<status::QueueRules> Controller::queue_rules() const {
    return each_of(load_queues(), rules_of);
}

void Controller::read_conf_again() const {
    compat_read_conf_again();
}

std::vector<NodeStatus> Controller::nodes() const {
    node_info_msg_t* raw = nullptr;
    check(slurm_load_node(0, &raw, SHOW_ALL), "list its nodes");
    return statuses_in(raw);
}

std::optional<std::vector<NodeStatus>> Controller::changed_nodes(std::time_t& last_read) const {
    node_info_msg_t* raw = nullptr;
    if (!is_news(slurm_load_node(last_read, &raw, SHOW_ALL | SHOW_DETAIL), "list its nodes"))
        return std::nullopt;
    last_read = raw->last_update;
    return statuses_in(raw);
}

NodeStatus Controller::node(const std::string& name) const {
    node_info_msg_t* raw = nullptr;
    std::string wanted = name;
    check(slurm_load_node_single(&raw, wanted.data(), SHOW_ALL), "report on node " + name);
    const std::vector<NodeStatus> found = statuses_in(raw);
    if (found.empty())
        throw Error("slurmctld has no node {}", quote(name));
    return found.front();
}

void Controller::set_extra(const std::string& node, const std::string& text) const {
    update_node_msg_t update = update_of_node(node);
    update.extra = const_cast<char*>(text.c_str());
    check(slurm_update_node(&update), "take the report of node " + node);
}

void Controller::set_comment(const std::string& node, const std::string& text) const {
    update_node_msg_t update = update_of_node(node);
    update.comment = const_cast<char*>(text.c_str());
    check(slurm_update_node(&update), "change the note of node " + node);
}

void Controller::set_drain(const std::string& node, const std::string& reason) const {
    update_node_msg_t update = update_of_node(node);
    update.node_state = reason.empty() ? NODE_STATE_UNDRAIN : NODE_STATE_DRAIN;
    update.reason = reason.empty() ? nullptr : const_cast<char*>(reason.c_str());
    check(slurm_update_node(&update), "change the state of node " + node);
}

std::vector<status::Job> Controller::active_jobs() const {
    std::vector<status::Job> jobs = list_jobs({});
    std::erase_if(jobs, [](const status::Job& job) { return !job.is_active(); });
    return jobs;
}

status::Snapshot Controller::snapshot() const {
    status::Snapshot snapshot{
        .now = std::time(nullptr), .quirks = quirks, .gres_prefix = gres_prefix};
    node_info_msg_t* raw = nullptr;
    snapshot.hides_nodes =
        !is_granted(slurm_load_node(0, &raw, SHOW_ALL | SHOW_DETAIL), "list its nodes");
    if (!snapshot.hides_nodes)
        snapshot.nodes = statuses_in(raw);
    snapshot.jobs = list_jobs(snapshot.nodes);
    const QueueList queues = load_queues();
    snapshot.queues = each_of(queues, settings_of);
    snapshot.rules = each_of(queues, rules_of);
    snapshot.reservations = list_reservations();
    const bool is_admin = getuid() == 0 || getuid() == compat_conf()->slurm_user_id;
    snapshot.hides_jobs = !is_admin && (compat_conf()->private_data & PRIVATE_DATA_JOBS) != 0;
    snapshot.hides_reservations =
        !is_admin && (compat_conf()->private_data & PRIVATE_DATA_RESERVATIONS) != 0;
    return snapshot;
}

void Controller::run_queues(bool running) const {
    partition_info_msg_t* raw = nullptr;
    check(slurm_load_partitions(0, &raw, SHOW_ALL), "list its queues");
    const QueueList reply(raw);
    for (const partition_info_t& queue : records(reply)) {
        update_part_msg_t update;
        slurm_init_part_desc_msg(&update);
        update.name = queue.name;
        update.state_up = running ? PARTITION_UP : PARTITION_DOWN;
        check(slurm_update_partition(&update), "start or stop a queue");
    }
}

} // namespace mortise::slurm
