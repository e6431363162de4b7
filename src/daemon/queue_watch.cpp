#include "daemon/queue_watch.hpp"

#include "os/user.hpp"
#include "slurm/client/controller.hpp"
#include "slurm/client/installation.hpp"
#include "slurm/client/job_list.hpp"
#include "slurm/client/limits.hpp"

namespace mortise::mortised {
namespace {

constexpr std::time_t qoses_stay_true = 10;

} // namespace

const std::string& QueueWatch::name_of(std::uint32_t user) {
    std::string& name = user_names_[user];
    if (name.empty())
        name = user_name(user);
    return name;
}

bool QueueWatch::refresh_jobs(const ShapeIndex& index) {
    slurm::JobList list(
        {.changed_since = jobs_read_, .only_this_cluster = true, .with_requests = true});
    if (!list.fetch_news())
        return false;
    state_.jobs = std::vector<WaitingJob>(); // before the new ones take their room
    status::QueueReading reading(index, slurm::release().quirks, list.size(), queues_);
    reading.qos_priorities = qos_priorities_;
    bool may_read_qoses = index.site().has_keep();
    for (std::size_t position = 0; position < list.size(); ++position) {
        status::Job job = list.read(position);
        if (may_read_qoses && (std::abs(list.time() - qoses_read_) >= qoses_stay_true ||
                               (!job.qos.empty() && !qos_priorities_.contains(job.qos)))) {
            reading.qos_priorities = qos_priorities_ = slurm::qos_priorities();
            qoses_read_ = list.time();
            may_read_qoses = false;
        }
        if (index.site().has_budgets())
            job.user = name_of(job.uid);
        reading.add(job);
    }
    state_.now = jobs_read_ = list.time();
    state_.jobs = std::move(reading.waiting);
    state_.oldest_start = reading.oldest_start;
    loans_ = std::move(reading.loans);
    if (index.site().has_budgets())
        live_jobs_ = std::move(reading.live);
    return true;
}

bool QueueWatch::refresh_nodes() {
    const auto nodes = slurm::Controller().changed_nodes(nodes_read_);
    if (nodes)
        loads_ = status::loads_of(*nodes);
    return nodes.has_value();
}

bool QueueWatch::refresh_queues() {
    std::vector<QueueSettings> live = slurm::Controller().queues();
    if (live == queues_)
        return false;
    queues_ = std::move(live);
    jobs_read_ = 0; // their prices may have changed
    return true;
}

bool QueueWatch::refresh(const ShapeIndex& index) {
    const bool jobs_changed = refresh_jobs(index);
    if (!index.site().has_keep() || state_.jobs.empty())
        return jobs_changed;
    const bool has_changed = refresh_nodes() || jobs_changed;
    if (has_changed)
        state_.nodes = status::without(loans_, loads_);
    return has_changed;
}

} // namespace mortise::mortised
