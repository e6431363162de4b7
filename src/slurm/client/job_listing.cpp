#include "slurm/client/job_listing.hpp"

#include "os/user.hpp"
#include "slurm/client/holdings.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/request_fields.hpp"
#include "util/strings.hpp"

#include <sys/wait.h>

#include <unordered_map>

namespace mortise::slurm {
namespace {

void name_members(const job_info_t& record, status::Job& job) {
    job.array = record.array_job_id;
    if (record.array_task_id != NO_VAL) {
        job.members = std::to_string(record.array_task_id);
        job.label = fmt::format("{}_{}", job.array, job.members);
    } else if (auto* waiting = reinterpret_cast<bitstr_t*>(record.array_bitmap)) {
        // The record's own text is cut short.
        job.members = take_text(compat_bitmap_ranges(waiting));
        job.label = fmt::format("{}_[{}]", job.array, text_of(record.array_task_str));
    } else {
        job.array = 0;
        job.label = std::to_string(job.id);
    }
}

Request request_of(const job_info_t& record) {
    Request request = read_listed_request(record).request;
    if (has_implied_tasks(record)) {
        request.tasks = 0;
        request.max_nodes = request.max_nodes == 0 && request.gres_per_job.empty()
                                ? request.min_nodes
                                : request.max_nodes;
    }
    return request;
}

status::Job job_of(const job_info_t& record) {
    const auto base = record.job_state & JOB_STATE_BASE;
    const bool waits = base == JOB_PENDING;
    const bool has_end = record.time_limit != INFINITE || base > JOB_SUSPENDED;
    const auto status = static_cast<int>(record.exit_code);
    status::Job job{.id = job_id_of(record),
                    .name = text_of(record.name),
                    .project = text_of(record.account),
                    .qos = text_of(record.qos),
                    .comment = text_of(record.comment),
                    .admin_comment = text_of(record.admin_comment),
                    .state = lower_case(text_of(compat_job_state_name(base))),
                    .ending = (record.job_state & JOB_COMPLETING) != 0,
                    .reason = reason_of(record),
                    .detail = text_of(record.state_desc),
                    .exit_status = WEXITSTATUS(status),
                    .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                    .restarts = record.restart_cnt,
                    .request = request_of(record),
                    .minutes = minutes_of(record.time_limit),
                    .dependency = text_of(record.dependency),
                    .reservation = text_of(record.resv_name),
                    .priority = record.priority,
                    .site_factor = std::int64_t{record.site_factor} - NICE_OFFSET,
                    .submitted = record.submit_time,
                    .eligible = record.eligible_time,
                    .start = record.start_time,
                    .end = has_end ? record.end_time : 0,
                    .nodes = text_of(waits ? record.sched_nodes : record.nodes)};
    name_members(record, job);
    return job;
}

} // namespace

std::vector<status::Job> list_jobs(const std::vector<status::NodeStatus>& nodes) {
    std::unordered_map<std::string, unsigned> cores;
    for (const status::NodeStatus& node : nodes)
        cores[node.name] = node.cores;
    job_info_msg_t* raw = nullptr;
    check(slurm_load_jobs(0, &raw, SHOW_ALL | SHOW_DETAIL), "list its jobs");
    const JobList reply(raw);
    std::unordered_map<uid_t, std::string> users;
    std::vector<status::Job> jobs;
    jobs.reserve(reply->record_count);
    for (const job_info_t& record : records(reply)) {
        status::Job& job = jobs.emplace_back(job_of(record));
        if (!users.contains(record.user_id))
            users[record.user_id] = user_name(record.user_id);
        job.user = users[record.user_id];
        // Slurm frees a job's cores as soon as it starts to end.
        if (job.is_active() && !job.ending && !nodes.empty())
            job.holdings =
                holdings_of(record, [&](const std::string& node) { return cores[node]; });
        if (job.state == "suspended") // which keeps its devices and memory
            for (status::Holding& holding : job.holdings)
                holding.cores.clear();
    }
    return jobs;
}

} // namespace mortise::slurm
