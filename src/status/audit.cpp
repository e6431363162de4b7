#include "status/audit.hpp"

#include "status/job_layout.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <unordered_map>

namespace mortise::status {
namespace {

/// What a running job has of one node.
struct Tenant {
    const Job* job = nullptr;
    const Holding* holding = nullptr;
    Origin origin = Origin::planned;
    unsigned planned_blocks = 0; ///< zero if its plan has no count

    /// Slurm lists only the sum over a job's nodes.
    [[nodiscard]] Mebibytes mean_memory() const {
        return job->allocation.memory / job->holdings.size();
    }
};

Origin origin_of(const Job& job, const Layout& layout, const PolicyHistory& history) {
    if (history.dry_run)
        return Origin::dry_run;
    if (std::holds_alternative<BlockPlan>(layout))
        return Origin::planned;
    // A requeue renews the time of submission. A plan for kept cores may be for fewer of them.
    const bool has_plan = std::holds_alternative<KeepPlan>(layout);
    if (job.submitted < history.last_change || (job.restarts > 0 && !has_plan))
        return Origin::earlier;
    return has_plan ? Origin::planned : Origin::unplanned;
}

class NodeAudit {
public:
    NodeAudit(const NodeUse& node, const std::vector<Tenant>& tenants, std::vector<Breach>& found)
        : node_(&node), tenants_(&tenants), found_(&found) {}

    void judge_blocks() const {
        for (const Tenant& tenant : *tenants_) {
            unsigned held = 0;
            for (const BlockUse& block : node_->blocks) {
                held += tenant.holding->cores_in(block) > 0 ? 1U : 0U;
                judge_block(tenant, block);
            }
            if (tenant.planned_blocks > 0 && held != tenant.planned_blocks)
                add(tenant, fmt::format("is in {}, but was to get {}", counted(held, "block"),
                                        tenant.planned_blocks));
            // On several nodes, its memory may be divided in any way.
            const Mebibytes share = memory_of_blocks(*node_->hardware, held);
            if (tenant.job->holdings.size() == 1 && held < node_->blocks.size() &&
                tenant.job->allocation.memory > share)
                add(tenant,
                    fmt::format("has {}MiB of memory, more than the {}MiB of its {}",
                                tenant.job->allocation.memory, share, counted(held, "block")));
        }
    }

    void judge_kept() const {
        unsigned idle = 0;
        for (const BlockUse& block : node_->blocks)
            idle += static_cast<unsigned>(
                std::ranges::count(block.devices, nullptr, &DeviceUse::holder));
        if (idle == 0)
            return;
        std::uint64_t cores = node_->hardware->cores();
        for (const Tenant& tenant : *tenants_)
            cores = beyond(cores, tenant.holding->cores.size());
        const Keep& kept = *node_->kept;
        const Keep each{kept.cores / idle, kept.memory / idle};

        if (cores < kept.cores)
            blame(outcome(fmt::format("{} of the {}", cores, counted(kept.cores, "core")), idle,
                          cores),
                  [&](const Tenant& tenant) {
                      return tenant.holding->cores.size() >
                             each.cores * tenant.holding->devices.size();
                  });
        const Mebibytes memory = node_->memory_for_devices();
        if (memory < kept.memory)
            blame(outcome(fmt::format("{}MiB of the {}MiB", memory, kept.memory), idle,
                          memory / each.memory),
                  [&](const Tenant& tenant) {
                      return tenant.mean_memory() > each.memory * tenant.holding->devices.size();
                  });
    }

private:
    void add(const Tenant& tenant, std::string what) const {
        found_->push_back({tenant.job, node_->status.name, std::move(what), tenant.origin});
    }

    void judge_block(const Tenant& tenant, const BlockUse& block) const {
        const unsigned cores = tenant.holding->cores_in(block);
        if (const unsigned all = cores_per_block(*node_->hardware); cores > 0 && cores < all)
            add(tenant,
                fmt::format("has only {} of the {} cores of block {}", cores, all, block.socket));
        std::vector<std::string_view> others;
        for (const Tenant& other : *tenants_)
            if (cores > 0 && other.job != tenant.job && other.holding->cores_in(block) > 0)
                others.emplace_back(other.job->label);
        if (!others.empty())
            add(tenant, fmt::format("shares block {} with {}", block.socket,
                                    others.size() == 1 ? fmt::format("job {}", others.front())
                                                       : counted(others.size(), "other job")));
        for (const DeviceUse& device : block.devices)
            if (cores == 0 && std::ranges::count(tenant.holding->devices,
                                                 DeviceId{device.kind, device.index}) > 0)
                add(tenant, fmt::format("holds {} {} of block {}, where it has no core",
                                        device.kind->noun, device.index, block.socket));
    }

    /// `usable` of the `idle` devices could still run a job.
    static std::string outcome(const std::string& left, unsigned idle, std::uint64_t usable) {
        return fmt::format("leaves {} kept for {}{}", left, counted(idle, "idle device"),
                           usable < idle ? fmt::format(", and so strands {}", idle - usable) : "");
    }

    /// Only a job that goes beyond its own devices' share can take what is kept for others. Slurm
    /// has not counted those without a plan. If all have one, the last to start went too far.
    template <typename GoesBeyond>
    void blame(const std::string& what, GoesBeyond goes_beyond) const {
        const Tenant* last = nullptr;
        bool is_explained = false;
        for (const Tenant& tenant : *tenants_) {
            if (!goes_beyond(tenant))
                continue;
            if (tenant.origin != Origin::planned) {
                add(tenant, what);
                is_explained = true;
            } else if (last == nullptr || tenant.job->start >= last->job->start) {
                last = &tenant;
            }
        }
        if (!is_explained && last != nullptr)
            add(*last, what);
    }

    const NodeUse* node_;
    const std::vector<Tenant>* tenants_;
    std::vector<Breach>* found_;
};

} // namespace

std::vector<Breach> audit(const ClusterState& cluster, const PolicyHistory& history) {
    std::unordered_map<std::string_view, std::vector<Tenant>> tenants;
    for (const Job& job : cluster.snapshot().jobs) {
        // A suspended job has given up its cores, and one that borrows them will.
        if (job.state != "running" || cluster.site().lends_to(job.request.queues))
            continue;
        const Layout layout = layout_of(cluster.index(), job, cluster.snapshot().quirks);
        for (const Holding& holding : job.holdings)
            tenants[holding.node].push_back(
                {&job, &holding, origin_of(job, layout, history), blocks_in(layout)});
    }
    std::vector<Breach> found;
    for (const NodeUse& node : cluster.nodes()) {
        const NodeAudit judge(node, tenants[node.status.name], found);
        if (node.share == Share::blocks)
            judge.judge_blocks();
        else if (node.kept)
            judge.judge_kept();
    }
    std::ranges::stable_sort(found, {}, [](const Breach& breach) { return breach.job->id; });
    return found;
}

} // namespace mortise::status
