#include "status/queue_reading.hpp"

#include "request/node_demand.hpp"
#include "status/job_layout.hpp"
#include "submit/record.hpp"
#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

namespace mortise::status {
namespace {

using budget::HeldBy;
using budget::LiveJob;

bool waits_for_its_turn(const Job& job) {
    // Slurm says this of a node that a job ahead also names, as of one that is out of service.
    if (job.reason == "ReqNodeNotAvail")
        return !job.request.required_nodes.empty() && !job.detail.ends_with("for maintenance");
    return job.reason == "None" || job.reason == "Priority" || job.reason == "Resources";
}

/// The same for jobs that ask for the same, and seldom for others.
std::size_t kind_of(const Job& job) {
    std::string text = fmt::format("{} {} {} {} {} {} {}", job.uid, job.minutes, job.project,
                                   job.request.queues, job.cpus, job.node_count, job.memory);
    for (const auto* list : job.request.gres_lists())
        for (const Gres& gres : *list)
            fmt::format_to(std::back_inserter(text), " {} {}", gres.type, gres.count);
    return std::hash<std::string>{}(text);
}

PricedJob priced_job_of(const Job& job, unsigned blocks, std::span<const QueueSettings> queues) {
    PricedJob priced{.project = job.project,
                     .qos = job.qos,
                     .request = {.queues = job.request.queues},
                     .minutes = job.minutes,
                     .user = lower_case(job.user)};
    if (!job.waits())
        return priced;
    priced.request = completed(job.request, settings_for(queues, job.request.queues));
    priced.request.blocks = blocks;
    priced.members = job.member_count;
    priced.cpus = job.cpus;
    if (!job.is_readable) // whole nodes are the most that it can get
        priced.request.whole_nodes = "--exclusive";
    // After a run, Slurm lists only the nodes that the job then had.
    if (job.restarts > 0 && priced.request.max_nodes == 0)
        priced.request.max_nodes = priced.request.min_nodes;
    return priced;
}

void read_run(const Job& job, ledger::Run& run) {
    run.project = job.project;
    run.user = job.user;
    run.queue = job.request.queues;
    run.qos = job.qos;
    run.limit = job.minutes > 0 ? std::chrono::minutes(job.minutes) : longest_limit;
    run.allocation = job.allocation;
    run.started = std::max(job.start, job.resized);
    run.ended = job.has_ended() ? job.end : 0;
    run.elapsed = job.elapsed;
}

LiveJob live_job(const Job& job, Interned<PricedJob> priced, budget::Funding funding) {
    LiveJob live{.stage = job.waits()  ? LiveJob::Stage::waiting
                          : job.runs() ? LiveJob::Stage::running
                                       : LiveJob::Stage::ended,
                 .run = {.key = {job.id, std::max(job.submitted, job.resized)}},
                 .priced = std::move(priced),
                 .index = job.index,
                 .funding = std::move(funding),
                 .restarts = job.restarts,
                 .held_by = job.priority != 0       ? HeldBy::nobody
                            : job.is_held_by_user() ? HeldBy::user
                                                    : HeldBy::administrator,
                 .suspended_at = job.suspended,
                 .is_leaving = job.ending,
                 .is_cron = job.is_cron,
                 .begins = job.eligible,
                 .nice = job.nice,
                 .throttle = job.throttle,
                 .dependency = job.dependency,
                 .members = job.index ? "" : job.members};
    live.run.name(job.array, job.index, job.het_job, job.het_offset);
    if (job.has_started())
        read_run(job, live.run);
    return live;
}

} // namespace

QueueReading::QueueReading(const ShapeIndex& index, SelectQuirks quirks, std::size_t jobs,
                           std::span<const QueueSettings> queues)
    : index_(&index), quirks_(quirks), queues_(queues) {
    if (index.site().has_budgets())
        live.reserve(jobs);
}

unsigned QueueReading::blocks_of_job(const Interned<Request>& request, const Layout& recorded) {
    if (!std::holds_alternative<std::monostate>(recorded))
        return blocks_in(recorded);
    const auto [known, is_new] = blocks_without_record_.try_emplace(&*request);
    if (is_new)
        known->second = blocks_in(layout_without_record(*index_, *request, quirks_));
    return known->second;
}

/// Slurm lists only its totals, so it counts as spread evenly.
void QueueReading::add_loan(const Job& job) {
    const std::vector<std::string> nodes = expand_hosts(job.nodes);
    for (const std::string& node : nodes) {
        loans[node].cpus += divide_up(job.allocation.cpus, nodes.size());
        loans[node].memory += divide_up(job.allocation.memory, nodes.size());
    }
}

void QueueReading::add(const Job& job) {
    const std::size_t kind = kind_of(job);
    if (job.waits())
        waiting.push_back(
            {.id = job.id,
             .priority = job.priority,
             .factor = job.site_factor,
             .nice = job.nice,
             .members = job.member_count,
             .eligible = job.is_readable && job.priority != 0 && waits_for_its_turn(job),
             .is_fixed = has_fixed_priority(job.admin_comment),
             .qos_priority = qos_priorities.contains(job.qos) ? qos_priorities.at(job.qos) : 0,
             .request = requests_.intern(kind, job.request)});
    else if (job.state == "running" && index_->site().lends_to(job.request.queues))
        add_loan(job);
    else if (job.state == "running" && (!oldest_start || job.start < *oldest_start) &&
             runs_beside_kept(*index_, job.request.queues))
        oldest_start = job.start;
    if (!index_->site().has_budgets())
        return;
    JobRecord record = job.waits() ? read_record(job.admin_comment)
                                   : JobRecord{.funding = read_funding(job.admin_comment)};
    const unsigned blocks =
        job.waits() ? blocks_of_job(waiting.back().request, record.submitted.layout) : 0;
    PricedJob priced = priced_job_of(job, blocks, queues_);
    if (const auto& stored = record.submitted.request;
        stored && job.waits() && job.restarts == 0 &&
        policy_for(*index_, job.request) == Policy::none) {
        priced.request = completed(*stored, settings_for(queues_, job.request.queues));
        priced.request.queues = job.request.queues;
        priced.request.excluded_nodes = job.request.excluded_nodes; // with those of a spent pool
        priced.cpus = std::max(stored->bare_cpus, implied_cpus(*stored));
    }
    live.push_back(
        live_job(job, priced_jobs_.intern(kind, std::move(priced)), std::move(record.funding)));
}

std::vector<NodeLoad> loads_of(const std::vector<NodeStatus>& nodes) {
    std::vector<NodeLoad> loads;
    for (const NodeStatus& node : nodes)
        if (node.takes_jobs() && !node.in_maintenance) {
            loads.push_back({node.name, node.cpus_held, node.memory_held, node.gres_held.counts});
            std::erase_if(loads.back().devices, [](const Gres& gres) { return !gres.is_device(); });
            std::ranges::copy(node.gres_held.sharded, std::back_inserter(loads.back().devices));
        }
    return loads;
}

std::vector<NodeLoad> without(const Loans& loans, std::vector<NodeLoad> loads) {
    for (NodeLoad& load : loads)
        if (const auto loan = loans.find(load.name); loan != loans.end()) {
            load.cpus = beyond(load.cpus, loan->second.cpus);
            load.memory = beyond(load.memory, loan->second.memory);
        }
    return loads;
}

} // namespace mortise::status
