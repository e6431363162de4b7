#include "slurm/client/job_list.hpp"

#include "budget/pricing/tres.hpp"
#include "os/user.hpp"
#include "site/gpu_parts.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/job_fields.hpp"
#include "status/node_status.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <sys/wait.h>

#include <climits>
#include <unordered_map>

namespace mortise::slurm {
namespace {

void read_names(const job_info_t& record, status::Job& job) {
    job.index = index_in_array(record);
    job.throttle = record.array_max_tasks;
    if (job.index) {
        job.array = record.array_job_id;
        job.members = std::to_string(*job.index);
        job.label = fmt::format("{}_{}", job.array, job.members);
    } else if (auto* waiting = reinterpret_cast<bitstr_t*>(record.array_bitmap)) {

        job.array = record.array_job_id;
        job.members = take_text(compat_bitmap_ranges(waiting)); // the record's own is cut short
        job.member_count = compat_bitmap_count(waiting);
        job.label = fmt::format("{}_[{}]", job.array, text_of(record.array_task_str));
    } else {
        job.label = std::to_string(job.id);
    }
}

void read_request(const job_info_t& record, status::Job& job) {
    Request& request = job.request;
    request.min_nodes = job.node_count;
    try {
        read_request_fields(record, request);
    } catch (const Error&) {
        job.is_readable = false; // which must not hide other jobs
    }
    request.overcommit = record.num_cpus < request.tasks;
    if (record.shared == JOB_SHARED_NONE || record.core_spec != NO_VAL16)
        request.whole_nodes = request.shuts_out;
    // Slurm lists a task for each node where none were asked for.
    if ((record.bitflags & JOB_NTASKS_SET) == 0 && request.tasks <= record.num_nodes)
        request.tasks = 0;
}

void read_run(const job_info_t& record, status::Time now, status::Job& job) {
    job.allocation.nodes = job.nodes;
    add_resources(job.allocation, text_of(record.tres_alloc_str));
    job.elapsed = std::chrono::seconds(record.pre_sus_time);
    if (job.state == "suspended") {
        job.suspended = record.suspend_time;
        return;
    }
    // Once it has been suspended, Slurm counts from the last resumption.
    const status::Time since = record.suspend_time != 0 ? record.suspend_time : record.start_time;
    job.elapsed += std::chrono::seconds(
        std::max<status::Time>((job.has_ended() ? record.end_time : now) - since, 0));
}

Mebibytes memory_of(const job_info_t& record) {
    if (record.pn_min_memory == NO_VAL64)
        return 0;
    return (record.pn_min_memory & ~MEM_PER_CPU) *
           ((record.pn_min_memory & MEM_PER_CPU) != 0 ? record.num_cpus : record.num_nodes);
}

status::Job job_of(const job_info_t& record) {
    const auto base = record.job_state & JOB_STATE_BASE;
    const bool is_unlimited = record.time_limit == INFINITE;
    const int exit_code = record.exit_code == NO_VAL ? 0 : static_cast<int>(record.exit_code);
    return {.id = job_id_of(record),
            .het_job = record.het_job_id,
            .het_offset = record.het_job_id != 0 ? record.het_job_offset : 0,
            .uid = record.user_id,
            .name = text_of(record.name),
            .project = text_of(record.account),
            .qos = text_of(record.qos),
            .comment = text_of(record.comment),
            .admin_comment = text_of(record.admin_comment),
            .state = lower_case(text_of(compat_job_state_name(base))),
            .ending = (record.job_state & JOB_COMPLETING) != 0,
            .requeued = (record.job_state & JOB_REQUEUE) != 0,
            .reason = reason_of(record),
            .detail = text_of(record.state_desc),
            .exit_status = WEXITSTATUS(exit_code),
            .signal = WIFSIGNALED(exit_code) ? WTERMSIG(exit_code) : 0,
            .restarts = record.restart_cnt,
            .request = {.queues = text_of(record.partition)},
            .cpus = given(record.num_cpus),
            .node_count = given(record.num_nodes),
            .memory = memory_of(record),
            .minutes = minutes_of(record.time_limit),
            .is_unlimited = is_unlimited,
            .dependency = text_of(record.dependency),
            .reservation = text_of(record.resv_name),
            .priority = record.priority,
            .site_factor = std::int64_t{record.site_factor} - NICE_OFFSET,
            .nice = std::int64_t{record.nice} - NICE_OFFSET,
            .is_cron = (record.bitflags & CRON_JOB) != 0,
            .rerunnable = record.batch_flag != 0 && record.requeue != 0,
            .submit_host = text_of(record.alloc_node),
            .submit_folder = text_of(record.work_dir),
            .command = text_of(record.command),
            .submitted = record.submit_time,
            .eligible = record.eligible_time,
            .start = record.start_time,
            .end = !is_unlimited || base > JOB_SUSPENDED ? record.end_time : 0,
            .resized = record.resize_time,
            .nodes = text_of(base == JOB_PENDING ? record.sched_nodes : record.nodes)};
}

std::string path_from(decltype(&slurm_get_job_stdout) getter, const job_info_t& record) {
    std::array<char, PATH_MAX> path{};
    getter(path.data(), path.size(), const_cast<job_info_t*>(&record));
    return path.data();
}

/// Slurm lists the cores of all of a job's nodes in one row.
void read_holdings(const job_info_t& record, const JobQuery& query, status::Job& job) {
    const bitstr_t* cores = compat_job_cores(&record);
    if (cores == nullptr)
        return;
    const std::vector<std::string> nodes = expand_hosts(job.nodes);
    const std::size_t size = job.runs() ? compat_bitmap_size(cores) : 0;
    std::size_t bit = 0;
    for (const std::string& node : nodes) {
        status::Holding holding{.node = node};
        const std::size_t count = nodes.size() == 1 || size == 0 ? size : query.cores_on(node);
        for (unsigned core = 0; core < count; ++core)
            if (compat_bitmap_has(cores, bit++))
                holding.cores.push_back(core);
        if (const std::size_t position = job.holdings.size(); position < record.gres_detail_cnt) {
            const auto held = status::parse_gres_in_use(text_of(record.gres_detail_str[position]));
            holding.devices = held.devices;
            holding.shards = devices_in(held.counts, shard_gres);
        }
        job.holdings.push_back(std::move(holding));
    }
}

} // namespace

struct JobList::Reply {
    OwnedRecords<job_info_msg_t, &job_info_msg_t::job_array, slurm_free_job_info_msg> message;
    std::unordered_map<uid_t, std::string> user_names;
};

JobList::JobList(JobQuery query) : query_(std::move(query)), reply_(std::make_unique<Reply>()) {}

JobList::~JobList() = default;

int JobList::fetch() {
    const auto flags = static_cast<std::uint16_t>(SHOW_ALL | (query_.cores_on ? SHOW_DETAIL : 0) |
                                                  (query_.only_this_cluster ? SHOW_LOCAL : 0));
    job_info_msg_t* raw = nullptr;
    const int status = query_.job != 0 ? load_job(&raw, query_.job, flags)
                       : query_.user   ? slurm_load_job_user(&raw, *query_.user, flags)
                                       : slurm_load_jobs(query_.changed_since, &raw, flags);
    reply_->message.reset(raw);
    return status;
}

bool JobList::fetch_news() {
    return is_news(fetch(), "list its jobs");
}

status::Time JobList::time() const {
    return reply_->message->last_update;
}

std::size_t JobList::size() const {
    return reply_->message->record_count;
}

status::Job JobList::read(std::size_t position) {
    const job_info_t& record = reply_->message->job_array[position];
    status::Job job = job_of(record);
    read_names(record, job);
    if (query_.with_requests && (!job.has_ended() || job.ending))
        read_request(record, job);
    if (query_.with_user_names) {
        const auto [known, is_new] = reply_->user_names.try_emplace(job.uid);
        if (is_new)
            known->second = user_name(job.uid);
        job.user = known->second;
    }
    if (query_.with_files && record.batch_flag != 0) {
        job.output_file = path_from(slurm_get_job_stdout, record);
        job.error_file = path_from(slurm_get_job_stderr, record);
    }
    if (job.has_started())
        read_run(record, time(), job);
    if (job.has_started() && query_.cores_on)
        read_holdings(record, query_, job);
    return job;
}

std::optional<status::Job> find_job(std::uint32_t id) {
    JobList list({.job = id, .with_requests = true});
    const int status = list.fetch();
    if (status != SLURM_SUCCESS && errno == ESLURM_INVALID_JOB_ID)
        return std::nullopt;
    check(status, fmt::format("report on job {}", id));
    for (std::size_t position = 0; position < list.size(); ++position)
        if (status::Job job = list.read(position); job.id == id)
            return job;
    return std::nullopt;
}

} // namespace mortise::slurm
