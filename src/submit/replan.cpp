#include "submit/replan.hpp"

#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"

#include <algorithm>

namespace mortise {
namespace {

/// sbatch derives these from other options, so they must follow those.
void rederive_cpus(const Request& before, const Update& update, Request& request) {
    const bool was_derived =
        before.min_cpus_per_node <= or_one(before.cpus_per_task) ||
        before.min_cpus_per_node == times(before.tasks_per_node, or_one(before.cpus_per_task));
    if (was_derived && !update.names(&Request::min_cpus_per_node) &&
        update.names(&Request::cpus_per_task, &Request::tasks_per_node))
        request.min_cpus_per_node = request.cpus_per_task;
    if (update.names(&Request::bare_cpus))
        request.bare_cpus = unexplained_cpus(request, update.values.bare_cpus);
    else if (update.names(&Request::tasks, &Request::cpus_per_task))
        request.bare_cpus = 0;
}

void rederive_tasks(const Request& before, const Update& update, Request& request) {
    if (update.names(&Request::min_nodes) && request.max_nodes > 0)
        request.max_nodes = std::max(request.max_nodes, request.min_nodes);
    if (update.names(&Request::tasks) || request.tasks == 0)
        return;
    if (before.tasks == times(or_one(before.min_nodes), before.tasks_per_node))
        request.tasks = times(or_one(request.min_nodes), request.tasks_per_node);
    request.tasks = std::max(request.tasks, request.min_nodes); // as Slurm does
}

Request edited(const Request& before, const Update& update) {
    Request request = update.applied_to(before);
    rederive_tasks(before, update, request);
    rederive_cpus(before, update, request);
    if (update.names(&Request::cpus_per_task) && !update.names(&Request::cpus_per_gpu))
        request.cpus_per_gpu = 0;
    if (update.names(&Request::cpus_per_gpu) && !update.names(&Request::cpus_per_task))
        request.cpus_per_task = 0;
    if (request.shuts_out.empty() || request.shuts_out == "--mem=0")
        request.shuts_out = request.all_memory ? "--mem=0" : "";
    return request;
}

std::string nodes_left(const ShapeIndex& index, const std::string& from, const std::string& to) {
    const Candidates after = index.candidates({.queues = to});
    std::string hosts;
    for (const Candidate& candidate : index.candidates({.queues = from}).shapes)
        if (std::ranges::count(after.shapes, candidate.shape, &Candidate::shape) == 0)
            add_hosts(hosts, candidate.shape->hosts);
    return hosts;
}

} // namespace

StoredJob as_if_planned(StoredJob job) {
    if (JobRecord record = read_record(job.admin_comment); job.waits && !record.submitted.request) {
        record.submitted.request = job.request;
        job.admin_comment = with_record(job.admin_comment, record);
    }
    return job;
}

std::optional<Replan> replan(const ShapeIndex& index, const StoredJob& job, const Update& update,
                             const QueueSettings& settings, SelectQuirks quirks) {
    if (!job.waits || job.queues.empty() || !update.touches_plan() || update.changes_sharing)
        return std::nullopt;
    const Submitted stored = read_record(job.admin_comment).submitted;
    Request before = stored.request.value_or(job.request);
    before.queues = job.queues;
    if (!stored.request && policy_for(index, before) != Policy::none)
        return std::nullopt; // Slurm has only what the policy made of it

    Replan result{.request = edited(before, update)};
    const bool has_policy = policy_for(index, result.request) != Policy::none;
    if (!stored.request && !has_policy)
        return std::nullopt;
    result.plan = plan_job(index, result.request, settings, quirks);
    result.submitted = {has_policy ? std::optional(result.request) : std::nullopt,
                        result.plan.layout, stored.unfunded_nodes};
    for (const std::string& hosts :
         {result.request.excluded_nodes, result.plan.excluded_nodes, stored.unfunded_nodes})
        add_hosts(result.excluded_nodes, hosts);
    result.nodes_left = nodes_left(index, job.queues, result.request.queues);
    return result;
}

} // namespace mortise
