#include "slurm/client/live_jobs.hpp"

#include "slurm/client/replies.hpp"
#include "slurm/client/run_fields.hpp"
#include "slurm/common/request_fields.hpp"

namespace mortise::slurm {
namespace {

using budget::LiveJob;

std::chrono::seconds overtime_of(std::uint16_t minutes) {
    return minutes == INFINITE16 ? Overtime::unlimited : std::chrono::minutes(minutes);
}

budget::HeldBy holder_of(const job_info_t& job) {
    if (job.priority != 0)
        return budget::HeldBy::nobody;
    return job.state_reason == WAIT_HELD_USER ? budget::HeldBy::user
                                              : budget::HeldBy::administrator;
}

void read_run(const job_info_t& job, ledger::Time now, LiveJob& live) {
    ledger::Run& run = live.run;
    run.project = live.priced->project;
    run.queue = live.priced->request.queues;
    run.qos = live.priced->qos;
    run.limit =
        live.priced->minutes > 0 ? std::chrono::minutes(live.priced->minutes) : longest_limit;
    run.allocation.nodes = text_of(job.nodes);
    add_resources(run.allocation, text_of(job.tres_alloc_str));
    run.started = std::max(job.start_time, job.resize_time);
    run.ended = live.stage == LiveJob::Stage::ended ? job.end_time : 0;
    // Once it has been suspended, Slurm counts from the last suspension or resumption.
    const bool is_suspended = (job.job_state & JOB_STATE_BASE) == JOB_SUSPENDED;
    const ledger::Time since = job.suspend_time != 0 ? job.suspend_time : job.start_time;
    run.elapsed = std::chrono::seconds(
        job.pre_sus_time +
        (is_suspended ? 0 : std::max<ledger::Time>((run.ended != 0 ? run.ended : now) - since, 0)));
}

} // namespace

PricedJob priced_job_of(const job_info_t& job, const std::optional<ListedRequest>& waiting) {
    PricedJob priced{.project = text_of(job.account),
                     .qos = text_of(job.qos),
                     .request = {.queues = text_of(job.partition)},
                     .minutes = minutes_of(job.time_limit)};
    if (!waiting)
        return priced;
    priced.request = waiting->request;
    priced.members = members_of(job);
    priced.cpus = given(job.num_cpus);
    // Whole nodes are also the most that an unreadable job can get.
    if (!waiting->is_whole || job.shared == JOB_SHARED_NONE || job.core_spec != NO_VAL16)
        priced.request.whole_nodes = "--exclusive";
    if (has_implied_tasks(job)) // which would close a range of nodes
        priced.request.tasks = 0;
    // After a run, it lists only the nodes that the job then had.
    if (job.restart_cnt > 0 && priced.request.max_nodes == 0)
        priced.request.max_nodes = priced.request.min_nodes;
    return priced;
}

LiveJob live_job(const job_info_t& job, ledger::Time now, Interned<PricedJob> priced) {
    const auto base = job.job_state & JOB_STATE_BASE;
    LiveJob live{.run = {.key = {job_id_of(job), std::max(job.submit_time, job.resize_time)}},
                 .priced = std::move(priced),
                 .owner = job.user_id,
                 .comment = text_of(job.admin_comment),
                 .restarts = job.restart_cnt,
                 .held_by = holder_of(job),
                 .suspended_at = base == JOB_SUSPENDED ? job.suspend_time : 0,
                 .is_leaving = (job.job_state & JOB_COMPLETING) != 0};
    name_run(job, live.run);
    if (job.array_task_id != NO_VAL)
        live.index = job.array_task_id;
    if (base == JOB_PENDING)
        return live;
    live.stage = base == JOB_RUNNING || base == JOB_SUSPENDED ? LiveJob::Stage::running
                                                              : LiveJob::Stage::ended;
    if (!text_of(job.nodes).empty())
        read_run(job, now, live);
    return live;
}

const Overtime& OvertimeWatch::current() {
    slurm_conf_t* settings = nullptr;
    if (is_news(slurm_load_ctl_conf(settings_read_, &settings), "report its settings")) {
        const Owned<slurm_conf_t, free_settings> reply(settings);
        settings_read_ = reply->last_update;
        overtime_.usual = overtime_of(reply->over_time_limit);
    }
    partition_info_msg_t* queues = nullptr;
    if (is_news(slurm_load_partitions(queues_read_, &queues, SHOW_ALL), "list its queues")) {
        const QueueList reply(queues);
        queues_read_ = reply->last_update;
        overtime_.by_queue.clear();
        for (const partition_info_t& queue : records(reply))
            if (queue.over_time_limit != NO_VAL16)
                overtime_.by_queue[text_of(queue.name)] = overtime_of(queue.over_time_limit);
    }
    return overtime_;
}

bool stop_or_release(const budget::Stop& stop) {
    job_desc_msg_t update = update_of(stop.job);
    update.priority = stop.held_by == budget::HeldBy::nobody ? INFINITE : 0;
    update.alloc_sid =
        stop.held_by == budget::HeldBy::user ? ALLOC_SID_USER_HOLD : ALLOC_SID_ADMIN_HOLD;
    update.admin_comment = const_cast<char*>(stop.comment.c_str()); // the C API only reads it
    return update_waiting_job(update, "hold or release");
}

} // namespace mortise::slurm
