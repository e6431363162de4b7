#include "why/other_queues.hpp"

#include "request/node_footprint.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::why {
namespace {

bool admits(const QueueRules::Admitted& lists, const std::string& name) {
    const auto has = [&](const std::string& list) { return is_among(list, lower_case(name)); };
    return lists.allowed.empty() ? !has(lists.denied) : has(lists.allowed);
}

} // namespace

std::vector<OtherQueue> other_queues(const ClusterState& cluster, const Job& job,
                                     const Wish& wish) {
    const Snapshot& snapshot = cluster.snapshot();
    const QueueRules* const own = rules_for(snapshot.rules, wish.request.queues);
    const Queue* const home = own != nullptr ? cluster.site().find_queue(own->name) : nullptr;
    if (home == nullptr)
        return {};
    const QueueSettings usual = settings_for(snapshot.queues, own->name);
    const Span nodes = NodeFootprint(wish.request, 0).nodes();
    std::vector<OtherQueue> found;
    for (const QueueRules& rules : snapshot.rules) {
        const Queue* const queue = cluster.site().find_queue(rules.name);
        const QueueSettings settings = settings_for(snapshot.queues, rules.name);
        if (queue == nullptr || !rules.is_for_all || is_among(wish.request.queues, rules.name) ||
            !admits(rules.accounts, job.project) || !admits(rules.qoses, job.qos) ||
            (!rules.qos.empty() && rules.qos != own->qos) || nodes.least < rules.min_nodes ||
            nodes.least > rules.max_nodes ||
            (settings.max_minutes > 0 && settings.max_minutes < wish.minutes) ||
            (settings.max_memory.size > 0 && settings.max_memory != usual.max_memory))
            continue;
        OtherQueue& other = found.emplace_back(OtherQueue{rules.name});
        if (queue->borrow || (rules.is_preemptible && rules.tier < own->tier))
            other.harm = "Other jobs can preempt it there.";
        else if (home->share != Share::cores &&
                 (queue->share != home->share || queue->block != home->block))
            other.harm = "Unless it asks for them, it may get fewer cores and less memory there.";
        else if (!names_memory(wish.request) && settings.default_memory != usual.default_memory)
            other.harm = "It asks for no memory, and the default there is another.";
    }
    std::ranges::stable_partition(found, [](const OtherQueue& one) { return one.harm.empty(); });
    return found;
}

} // namespace mortise::why
