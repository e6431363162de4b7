#include "why/start_check.hpp"

#include "request/capacity.hpp"
#include "request/node_demand.hpp"
#include "site/gpu_parts.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace mortise::why {
namespace {

/// Backfill rounds both ends of a gap to whole minutes.
constexpr Time backfill_margin = 120;
constexpr std::size_t most_rivals = 100;

NodeLoad load_of(const NodeUse& node) {
    NodeLoad load{.name = node.status.name, .memory = node.status.memory_held};
    for (const BlockUse& block : node.blocks) {
        load.cpus += std::uint64_t{block.cores_held} * node.hardware->threads_per_core;
        for (const DeviceUse& device : block.devices)
            if (device.holder != nullptr)
                load.devices.push_back(as_gres(device));
    }
    return load;
}

/// Slurm does not always split a job between sockets, if it would fit one of them.
bool needs_a_split(const NodeUse& node, const TrialRequest& trial) {
    const NodeDemand demand = demand_on(trial.request, or_one(trial.request.min_nodes));
    const std::uint64_t cores = cores_needed(*node.hardware, trial.request, demand);
    const auto has_socket = [&](bool is_free) {
        return std::ranges::any_of(node.blocks, [&](const BlockUse& block) {
            const auto has_enough = [&](const Gres& gres) {
                const auto count =
                    std::ranges::count_if(block.devices, [&](const DeviceUse& device) {
                        return gres.accepts(device) && (!is_free || device.holder == nullptr);
                    });
                return !gres.is_device() || std::cmp_greater_equal(count, gres.count);
            };
            return cores + (is_free ? block.cores_held : 0) <= block.cores &&
                   std::ranges::all_of(demand.gres, has_enough);
        });
    };
    return has_socket(false) && !has_socket(true);
}

/// Slurm wants that many cores on a socket even if it spreads the job over more nodes.
bool lacks_near_socket(const NodeUse& node, const TrialRequest& trial) {
    return trial.is_near &&
           (node.free_cores() - far_cores(node, trial) < trial.request.cores_per_socket ||
            (trial.is_advice && needs_a_split(node, trial)));
}

} // namespace

bool is_in_line(const Job& job) {
    constexpr std::array reasons{"None", "Priority", "Resources", "ReqNodeNotAvail", "NodeDown"};
    return job.waits() && job.priority > 0 && std::ranges::count(reasons, job.reason) > 0;
}

std::uint64_t far_cores(const NodeUse& node, const TrialRequest& trial) {
    const NodeDemand demand = demand_on(trial.request, or_one(trial.request.min_nodes));
    const auto is_wanted = [&](const DeviceUse& device) {
        return device.holder == nullptr && std::ranges::any_of(demand.gres, [&](const Gres& gres) {
                   return gres.accepts(device);
               });
    };
    std::vector<std::uint64_t> near;
    for (const BlockUse& block : node.blocks)
        if (std::ranges::any_of(block.devices, is_wanted))
            near.push_back(beyond(block.cores, block.cores_held));
    if (!trial.is_near || near.empty())
        return 0;
    // It has at most as many sockets as devices.
    std::ranges::sort(near, std::greater{});
    std::uint64_t devices = 0;
    for (const DeviceKind& kind : device_kinds)
        devices += devices_in(demand.gres, kind.name);
    near.resize(std::min<std::uint64_t>(near.size(), devices));
    return node.free_cores() - std::reduce(near.begin(), near.end());
}

std::uint64_t free_shards(const NodeUse& node) {
    const std::vector<Gres>& held = node.status.gres_held.counts;
    return beyond(beyond(node.hardware->gpus.size(), devices_in(held, "gpu")) *
                      node.hardware->shards,
                  std::max(node.shards_held, devices_in(held, shard_gres)));
}

bool has_free_blocks(const NodeUse& node, const TrialRequest& trial) {
    const auto count = [&](const Block& block, const Gres& gres) {
        return devices_in_block(*node.hardware, block, gres);
    };
    std::vector<Block> free;
    for (const BlockUse& block : node.blocks)
        if (block.holders.empty() &&
            std::ranges::all_of(trial.on_each_block,
                                [&](const Gres& gres) { return count(block, gres) >= gres.count; }))
            free.push_back(block);
    const auto has_enough = [&](const Gres& gres) {
        std::ranges::sort(free, std::greater{},
                          [&](const Block& block) { return count(block, gres); });
        std::uint64_t total = 0;
        for (const Block& block : std::span(free).first(trial.request.blocks))
            total += count(block, gres);
        return !gres.is_device() || total >= gres.count;
    };
    return free.size() >= trial.request.blocks &&
           std::ranges::all_of(trial.request.gres_per_node, has_enough);
}

StartCheck::StartCheck(const ClusterState& cluster, const Job& job)
    : cluster_(&cluster), job_(&job), keep_counters_(cluster.index(), cluster.snapshot().quirks) {
    const Snapshot& snapshot = cluster.snapshot();
    for (const Reservation& reservation : snapshot.reservations)
        if (reservation.name == job.reservation)
            reserved_for_it_ = distinct_hosts(reservation.nodes);
        else if (reservation.end > snapshot.now)
            claim(reservation.nodes, {reservation.start, &reservation});
    const Job* behind = nullptr;
    for (const Job& other : snapshot.jobs)
        if (&other != &job && is_in_line(other)) {
            claim(other.nodes, {other.start, nullptr, &other});
            behind = other.priority <= job.priority ? &other : behind;
        }
    if (behind == nullptr)
        return;
    // If it is cancelled, another job may get its place, and may need less to end before it starts.
    const std::set<std::string> planned = distinct_hosts(job.nodes);
    for (const Job& running : snapshot.jobs)
        for (const Holding& holding : running.holdings)
            if (running.end > 0 && planned.contains(holding.node))
                claims_[holding.node].push_back({running.end});
    claim(job.nodes, {job.start});
}

void StartCheck::claim(const std::string& nodes, const Claim& claim) {
    for (const std::string& node : expand_hosts(nodes))
        claims_[node].push_back(claim);
}

const Claim* StartCheck::claim_on(const NodeUse& node, const TrialRequest& trial) const {
    const auto known = claims_.find(node.status.name);
    if (known == claims_.end())
        return nullptr;
    const Time end =
        cluster_->snapshot().now + static_cast<Time>(trial.minutes) * 60 + backfill_margin;
    const Claim* first = nullptr;
    for (const Claim& claim : known->second) {
        const bool is_ahead = claim.job != nullptr && std::pair(claim.job->priority, job_->id) >
                                                          std::pair(job_->priority, claim.job->id);
        if ((claim.reservation != nullptr || is_ahead || trial.is_new) && claim.from < end &&
            (first == nullptr || claim.from < first->from))
            first = &claim;
    }
    return first;
}

std::vector<const NodeUse*> StartCheck::nodes_for(const Request& request) const {
    const Candidates candidates = cluster_->index().candidates(request);
    const NodeFootprint footprint(request, candidates.named_nodes);
    std::set<const Shape*> shapes;
    for (const Candidate& candidate : candidates.shapes)
        if (candidate.nodes > 0 && request.blocks <= block_count(candidate.shape->hardware) &&
            (!footprint.wants_shards() || candidate.shape->hardware.shards > 0) &&
            capacity(footprint, *candidate.shape, leaving_kept(footprint)).tasks > 0)
            shapes.insert(candidate.shape);

    const std::set<std::string> excluded = distinct_hosts(request.excluded_nodes);
    const std::set<std::string> named = distinct_hosts(request.required_nodes);
    const bool only_named =
        !named.empty() && (named.size() >= footprint.nodes().most || candidates.named_nodes == 0);
    std::vector<const NodeUse*> nodes;
    for (const NodeUse& node : cluster_->nodes())
        if (const std::string& name = node.status.name;
            shapes.contains(cluster_->index().shape_of(name)) && !excluded.contains(name) &&
            (!only_named || named.contains(name)) &&
            (!reserved_for_it_ || reserved_for_it_->contains(name)))
            nodes.push_back(&node);
    return nodes;
}

bool StartCheck::needs_whole_node(const Request& request, const NodeUse& node) const {
    return !request.shuts_out.empty() || node.share == Share::nodes ||
           (node.share == Share::blocks && request.blocks == 0);
}

std::uint64_t StartCheck::affordable_tasks(const NodeUse& node, const TrialRequest& trial) const {
    std::uint64_t tasks = node.hardware->cpus();
    for (const Gres& supply :
         keep_counters_.held_by(*cluster_->index().shape_of(node.status.name))) {
        const std::uint64_t spoken_for = devices_in(node.status.gres_held.counts, supply.name) +
                                         devices_in(trial.counters_per_node, supply.name);
        if (spoken_for > supply.count)
            return 0;
        if (const std::uint64_t each = devices_in(trial.counters_per_task, supply.name); each > 0)
            tasks = std::min(tasks, (supply.count - spoken_for) / each);
    }
    return tasks;
}

std::uint64_t StartCheck::fenced_cores(const NodeUse& node) const {
    if (!node.kept || !keep_counters_.slurm_keeps_cores())
        return 0;
    const unsigned each = cluster_->index().shape_of(node.status.name)->kept_for_device().cores;
    std::set<std::uint64_t> fenced; // RestrictedCoresPerGPU takes the first ones of a socket
    for (const BlockUse& block : node.blocks)
        for (std::uint64_t core = 0; core < each * block.devices.size(); ++core)
            fenced.insert(block.first_core + core);
    for (const BlockUse& block : node.blocks)
        for (const Holder& holder : block.holders) {
            if (holder.job == &unseen_job())
                return 0;
            for (const Holding& holding : holder.job->holdings)
                if (holding.node == node.status.name)
                    for (const unsigned core : holding.cores)
                        fenced.erase(core);
        }
    return beyond(fenced.size(), node.kept->cores);
}

bool StartCheck::has_room(const TrialRequest& trial,
                          const std::vector<const NodeUse*>& open) const {
    const Request& request = trial.request;
    const Candidates candidates = cluster_->index().candidates(request);
    const auto has_all_named = [&](const std::vector<const NodeUse*>& nodes) {
        const std::set<std::string> named = distinct_hosts(request.required_nodes);
        return static_cast<std::uint64_t>(std::ranges::count_if(nodes, [&](const NodeUse* node) {
                   return named.contains(node->status.name);
               })) >= candidates.named_nodes;
    };
    if (request.blocks == 0) {
        const NodeFootprint footprint(request, candidates.named_nodes);
        std::vector<NodeLoad> loads;
        for (const NodeUse* node : open) {
            NodeLoad& load = loads.emplace_back(load_of(*node));
            load.cpus +=
                (fenced_cores(*node) + far_cores(*node, trial)) * node->hardware->threads_per_core;
            if (trial.counters_per_task.empty() || !node->kept)
                continue;
            // Cores that it has no counters for are as good as held.
            const Use use = footprint.use(*node->hardware, {affordable_tasks(*node, trial), 1});
            const std::uint64_t still_kept = beyond(
                node->kept->cores,
                cluster_->index().shape_of(load.name)->kept_for_device().cores * use.devices);
            load.cpus =
                std::max(load.cpus, beyond(node->hardware->cores(), use.cores + still_kept) *
                                        node->hardware->threads_per_core);
        }
        return has_all_named(open) &&
               FreeResources(cluster_->index(), loads).claim(footprint, candidates);
    }
    std::vector<const NodeUse*> able;
    std::ranges::copy_if(open, std::back_inserter(able),
                         [&](const NodeUse* node) { return has_free_blocks(*node, trial); });
    return able.size() >= request.min_nodes && has_all_named(able);
}

bool StartCheck::starts(const TrialRequest& trial) const try {
    const Request& request = trial.request;
    std::vector<const NodeUse*> open = nodes_for(request);
    const std::uint64_t shards = devices_in(request.gres_per_node, shard_gres);
    std::erase_if(open, [&](const NodeUse* node) {
        return !node->takes_jobs() || claim_on(*node, trial) != nullptr ||
               affordable_tasks(*node, trial) == 0 || free_shards(*node) < shards ||
               lacks_near_socket(*node, trial) ||
               (needs_whole_node(request, *node) && !node->is_empty());
    });
    return has_room(trial, open);
} catch (const Error&) {
    return false; // it names a node that it can no longer have
}

const Job* StartCheck::rival() const {
    std::vector<const Job*> others;
    for (const Job& other : cluster_->snapshot().jobs)
        if (&other != job_ && is_in_line(other) && other.reservation == job_->reservation)
            others.push_back(&other);
    std::ranges::stable_sort(others, std::greater{}, &Job::priority);
    others.resize(std::min(others.size(), most_rivals));
    const auto found = std::ranges::find_if(
        others, [&](const Job* other) { return starts(trial_of(*cluster_, *other)); });
    return found == others.end() ? nullptr : *found;
}

} // namespace mortise::why
