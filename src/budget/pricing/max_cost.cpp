#include "budget/pricing/max_cost.hpp"

#include "budget/pricing/max_usage.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

constexpr std::size_t most_queues = 256;

} // namespace

std::vector<std::string> queue_names(const Site& site, std::string_view list) {
    const auto names = split(list, ",");
    const std::set<std::string> distinct(names.begin(), names.end());
    if (distinct.size() > most_queues)
        throw Error("the job names more queues than the limit of {}", most_queues);
    return distinct.empty() ? std::vector{site.queues.front().name}
                            : std::vector(distinct.begin(), distinct.end());
}

MaxCost::MaxCost(const ShapeIndex& index, const PricedJob& priced)
    : index_(&index), priced_(&priced) {
    for (const std::string& queue : queue_names(index.site(), priced.request.queues))
        add_queue(queue);
}

void MaxCost::add_queue(const std::string& queue) {
    const MaxUsage most(*index_, priced_->request, priced_->cpus, queue);
    // Devices decide the pool, so nodes that bring other kinds are another outcome.
    std::map<std::vector<const DeviceKind*>, std::vector<Candidate>> by_devices;
    for (const Candidate& candidate : most.candidates()) {
        const auto kinds = kinds_in(most.on({candidate}).quantities);
        by_devices[kinds].push_back(candidate);
        if (!most.wants_devices() && !kinds.empty())
            with_unasked_devices_.insert(candidate.shape);
    }
    outcomes_.push_back({queue, most.on(most.candidates()), most.nodes()});
    for (const auto& [devices, candidates] : by_devices) {
        const Usage usage = most.on(candidates);
        if (by_devices.size() > 1 && most.can_run_on(candidates))
            outcomes_.push_back({queue, usage, most.nodes()});
        if (devices.empty())
            can_avoid_devices_ = can_avoid_devices_ || most.can_run_on(candidates);
        else if (const auto without = most.in_blocks_without_devices(candidates))
            outcomes_.push_back({queue, *without, most.nodes()});
    }
}

std::chrono::minutes MaxCost::time_limit() const {
    if (priced_->minutes > 0)
        return std::chrono::minutes(
            std::min<std::uint64_t>(priced_->minutes, longest_limit.count()));
    std::chrono::seconds longest{};
    for (const Outcome& outcome : outcomes_) {
        const Queue* queue = index_->site().find_queue(outcome.queue);
        longest =
            std::max(longest, queue == nullptr ? longest_limit
                                               : queue->default_walltime.value_or(
                                                     queue->max_walltime.value_or(longest_limit)));
    }
    return std::chrono::ceil<std::chrono::minutes>(longest);
}

Cost MaxCost::cost(const Overtime& overtime, std::chrono::minutes limit) const {
    Cost most;
    for (const Outcome& outcome : outcomes_)
        for (const auto& [pool, amount] :
             price(index_->site(), outcome.usage, outcome.queue, priced_->qos,
                   overtime.added_to(limit, outcome.queue)))
            most[pool] = std::max(most[pool], amount);
    return most;
}

std::string MaxCost::avoidable_nodes() const {
    std::vector<std::string_view> hosts;
    if (can_avoid_devices_)
        for (const Shape* shape : with_unasked_devices_)
            hosts.push_back(shape->hosts);
    return joined(hosts, ",");
}

} // namespace mortise
