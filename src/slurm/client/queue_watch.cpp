#include "slurm/client/queue_watch.hpp"

#include "keep/keep_plan.hpp"
#include "slurm/client/live_jobs.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/request_fields.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {
namespace {

bool waits_for_its_turn(const job_info_t& job) {
    const auto reason = job.state_reason;
    // Slurm says this of a node that a job ahead also names, as of one that is out of service.
    if (reason == WAIT_NODE_NOT_AVAIL)
        return job.req_nodes != nullptr && !text_of(job.state_desc).ends_with("for maintenance");
    return reason == WAIT_NO_REASON || reason == WAIT_PRIORITY || reason == WAIT_RESOURCES;
}

/// The same for jobs that ask for the same, and seldom for others.
std::size_t kind_of(const job_info_t& job) {
    return std::hash<std::string>{}(fmt::format("{} {} {} {} {}", job.user_id, job.time_limit,
                                                text_of(job.account), text_of(job.partition),
                                                text_of(job.tres_req_str)));
}

WaitingJob waiting_job(const job_info_t& job, Interned<Request> request, bool is_readable) {
    return {.id = job_id_of(job),
            .priority = job.priority,
            .factor = std::int64_t{job.site_factor} - NICE_OFFSET,
            .members = members_of(job),
            .eligible = is_readable && job.priority != 0 && waits_for_its_turn(job),
            .request = std::move(request)};
}

/// From "gpu:k40:2(IDX:0,2),fpga:u280:0(IDX:N/A),keep_mem:0".
std::vector<Gres> devices_in_use(std::string_view text) {
    std::vector<Gres> devices;
    for (const std::string_view entry : split(text, ",")) {
        const auto fields = split(entry, ":(");
        if (fields.size() < 3)
            continue;
        const Gres gres{std::string(fields[0]), std::string(fields[1]),
                        parse_count(fields[2]).value_or(0)};
        if (gres.is_device() && gres.count > 0)
            devices.push_back(gres);
    }
    return devices;
}

bool takes_jobs(const node_info_t& node) {
    const auto base = node.node_state & NODE_STATE_BASE;
    return node.name != nullptr &&
           (base == NODE_STATE_IDLE || base == NODE_STATE_MIXED || base == NODE_STATE_ALLOCATED) &&
           (node.node_state &
            (NODE_STATE_DRAIN | NODE_STATE_NO_RESPOND | NODE_STATE_FAIL | NODE_STATE_MAINT)) == 0;
}

} // namespace

bool QueueWatch::refresh_jobs(const ShapeIndex& index) {
    job_info_msg_t* raw = nullptr;
    if (!is_news(slurm_load_jobs(jobs_read_, &raw, SHOW_ALL | SHOW_LOCAL), "list its jobs"))
        return false;
    const JobList reply(raw);
    state_.now = jobs_read_ = reply->last_update;
    state_.jobs.clear();
    state_.oldest_start.reset();
    const bool has_budgets = index.site().has_budgets();
    if (has_budgets)
        live_jobs_.emplace().reserve(reply->record_count);
    Interner<Request> requests;
    Interner<PricedJob> priced_jobs;
    for (const job_info_t& job : records(reply)) {
        const auto base = job.job_state & JOB_STATE_BASE;
        const std::size_t kind = kind_of(job);
        auto waiting = base == JOB_PENDING ? std::optional(read_listed_request(job)) : std::nullopt;
        if (has_budgets)
            live_jobs_->push_back(
                live_job(job, state_.now, priced_jobs.intern(kind, priced_job_of(job, waiting))));
        if (waiting)
            state_.jobs.push_back(waiting_job(
                job, requests.intern(kind, std::move(waiting->request)), waiting->is_whole));
        else if (base == JOB_RUNNING &&
                 job.start_time < state_.oldest_start.value_or(state_.now + 1) &&
                 runs_beside_kept(index, text_of(job.partition)))
            state_.oldest_start = job.start_time;
    }
    return true;
}

bool QueueWatch::refresh_nodes() {
    node_info_msg_t* raw = nullptr;
    if (!is_news(slurm_load_node(nodes_read_, &raw, SHOW_ALL | SHOW_DETAIL), "list its nodes"))
        return false;
    const NodeList reply(raw);
    nodes_read_ = reply->last_update;
    state_.nodes.clear();
    for (const node_info_t& node : records(reply))
        if (takes_jobs(node)) {
            const Allocated held = allocated_on(node);
            state_.nodes.push_back(
                {node.name, held.cpus, held.memory, devices_in_use(text_of(node.gres_used))});
        }
    return true;
}

bool QueueWatch::refresh(const ShapeIndex& index) {
    const bool jobs_changed = refresh_jobs(index);
    return (index.site().has_keep() && !state_.jobs.empty() && refresh_nodes()) || jobs_changed;
}

bool change_factor(const FactorChange& change) {
    job_desc_msg_t update = update_of(change.job);
    update.site_factor = NICE_OFFSET + change.factor;
    return update_waiting_job(update, "change the site factor of");
}

} // namespace mortise::slurm
