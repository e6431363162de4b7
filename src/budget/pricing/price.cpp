#include "budget/pricing/price.hpp"

#include "request/node_demand.hpp"
#include "site/gpu_parts.hpp"
#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace mortise {
namespace {

using NodeCounts = std::map<const Shape*, std::uint64_t>;

template <typename Measure>
double sum_over(const NodeCounts& nodes, Measure measure) {
    double total = 0;
    for (const auto& [shape, count] : nodes)
        total += real(count) * real(std::invoke(measure, shape->hardware));
    return total;
}

/// slurmdbd does not record which nodes the CPUs were on, so where cores differ in their threads,
/// the job gets the benefit of the doubt.
std::uint64_t fewest_cores(const NodeCounts& nodes, std::uint64_t cpus) {
    unsigned threads = 1;
    for (const auto& [shape, count] : nodes)
        threads = std::max(threads, shape->hardware.threads_per_core);
    return divide_up(cpus, threads);
}

/// The same goes for nodes that differ in their shards.
double gpus_in_shards(const NodeCounts& nodes, std::uint64_t shards) {
    unsigned each = 0;
    for (const auto& [shape, count] : nodes)
        each = std::max(each, shape->hardware.shards);
    return each == 0 ? 0 : real(shards) / each;
}

/// slurmdbd does not record a job's blocks. Of those that could hold the devices that it was
/// given, it gets the benefit of the poorest.
std::uint64_t fewest_devices(const Hardware& hardware, const Gres& given, unsigned blocks) {
    std::vector<std::set<std::uint64_t>> totals(blocks + 1); // by the number of blocks taken
    totals[0] = {0};
    for (const unsigned in_block : devices_by_block(hardware, given))
        for (unsigned taken = blocks; taken > 0; --taken)
            for (const std::uint64_t total : totals[taken - 1])
                totals[taken].insert(total + in_block);
    const auto enough = totals[blocks].lower_bound(given.count);
    return enough == totals[blocks].end() ? 0 : *enough;
}

/// Raises what the job was given to all that its blocks or nodes have.
void add_what_it_kept(const NodeCounts& nodes, Share share, std::uint64_t cpus, Quantities& held) {
    const auto each = [&](double total) { return static_cast<std::uint64_t>(total / held.nodes); };
    const auto blocks =
        static_cast<unsigned>(std::ceil(real(cpus) / sum_over(nodes, [](const Hardware& one) {
                                            return cores_per_block(one) * one.threads_per_core;
                                        })));
    const auto blocks_on = [&](const Hardware& hardware) {
        return share == Share::nodes ? block_count(hardware)
                                     : std::min(blocks, block_count(hardware));
    };
    const auto raise = [&](double& total, const auto& measure) {
        total = std::max(total, sum_over(nodes, measure));
    };
    raise(held.cores, [&](const Hardware& one) { return blocks_on(one) * cores_per_block(one); });
    held.memory = std::max(held.memory, gibibytes(1) * sum_over(nodes, [&](const Hardware& one) {
                                            return memory_of_blocks(one, blocks_on(one));
                                        }));
    for (const DeviceKind& kind : device_kinds)
        raise(held.*kind.quantity, [&](const Hardware& one) {
            return fewest_devices(one, {kind.name, "", each(held.*kind.quantity)}, blocks_on(one));
        });
}

/// Those that Slurm names, or else those that the nodes have.
std::vector<Gres> types_of(const Allocation& allocation, const NodeCounts& nodes) {
    std::vector<Gres> types;
    std::ranges::copy_if(allocation.devices, std::back_inserter(types),
                         [](const Gres& gres) { return !gres.type.empty(); });
    for (const DeviceKind& kind : device_kinds)
        if (std::ranges::count(types, kind.name, &Gres::name) == 0)
            for (const auto& [shape, count] : nodes)
                for (const Device& device : devices_named(shape->hardware, kind.name))
                    types.push_back({kind.name, std::string(device.type), count});
    return types;
}

double qos_rate(const Pool& pool, const std::string& qos, bool is_worst_case) {
    double dearest = qos.empty() ? 1 : 0;
    for (const std::string_view name : split(qos, ","))
        dearest = std::max(dearest, rate_of(pool.qos_rates, lower_case(name)));
    if (qos.empty() && is_worst_case)
        for (const auto& [name, rate] : pool.qos_rates)
            dearest = std::max(dearest, rate);
    return dearest;
}

/// What a job draws on a pool for.
struct Draw {
    const Pool* pool = nullptr;
    std::vector<const DeviceKind*> kinds;
};

/// The mean of `measure` over the job's devices of these kinds, or the most that it can be.
double over_types(const Usage& usage, const std::vector<const DeviceKind*>& kinds, auto measure) {
    double devices = 0;
    double total = 0;
    double most = 0;
    for (const Gres& gres : usage.types)
        if (std::ranges::count(kinds, find_device_kind(gres.name)) > 0) {
            devices += real(gres.count);
            total += real(gres.count) * measure(gres.type);
            most = std::max(most, measure(gres.type));
        }
    if (devices == 0)
        return 1;
    return usage.is_worst_case ? most : total / devices;
}

double type_rate(const Draw& draw, const Usage& usage) {
    return over_types(usage, draw.kinds, [&](const std::string& type) {
        return rate_of(draw.pool->type_rates, type);
    });
}

/// A MIG slice is its part of a card, unless the site has given it a rate of its own.
double gpus_charged(const Pool& pool, const Usage& usage) {
    return usage.quantities.gpus * over_types(usage, {gpu_kind}, [&](const std::string& type) {
               return pool.type_rates.contains(type) ? 1 : part_of_card(type);
           });
}

std::vector<Draw> draws_of(const Site& site, const Quantities& held, const std::string& queue) {
    const std::vector<const DeviceKind*> kinds = kinds_in(held);
    if (const Queue* known = site.find_queue(queue); known != nullptr && !known->pool.empty())
        return {{site.find_pool(known->pool), kinds}};
    std::vector<Draw> draws;
    for (const DeviceKind* kind : kinds)
        if (const Pool* pool = site.find_pool(kind->name))
            draws.push_back({pool, {kind}});
    if (const Pool* pool = site.find_pool("cpu"); draws.empty() && pool != nullptr)
        draws.push_back({pool, kinds});
    return draws;
}

} // namespace

std::vector<const DeviceKind*> kinds_in(const Quantities& quantities) {
    std::vector<const DeviceKind*> kinds;
    for (const DeviceKind& kind : device_kinds)
        if (quantities.*kind.quantity > 0)
            kinds.push_back(&kind);
    return kinds;
}

Usage usage_of(const ShapeIndex& index, const Allocation& allocation) {
    const std::vector<std::string> hosts = expand_hosts(allocation.nodes);
    NodeCounts nodes;
    bool all_known = !hosts.empty();
    for (const std::string& host : hosts)
        if (const Shape* shape = index.shape_of(host))
            ++nodes[shape];
        else
            all_known = false;

    Quantities held{.cores = real(allocation.cpus),
                    .memory = gibibytes(allocation.memory),

                    .nodes = real(hosts.size()),
                    .node_share = real(hosts.size())};
    for (const DeviceKind& kind : device_kinds)
        held.*kind.quantity = real(devices_in(allocation.devices, kind.name));
    held.gpus += gpus_in_shards(nodes, devices_in(allocation.devices, shard_gres));
    if (all_known) {
        const double cores = sum_over(nodes, &Hardware::cores);
        held.cores = real(fewest_cores(nodes, allocation.cpus));
        if (const Share share = nodes.begin()->first->share; share != Share::cores)
            add_what_it_kept(nodes, share, allocation.cpus, held);
        const double memory = gibibytes(1) * sum_over(nodes, &Hardware::memory);
        const double gpus = sum_over(nodes, [](const Hardware& one) { return one.gpus.size(); });
        held.node_share *= std::min(1.0, std::max({held.cores / cores, held.memory / memory,
                                                   held.gpus / std::max(gpus, 1.0)}));
    }
    return {held, types_of(allocation, nodes)};
}

std::vector<Sum> sums_of(const Site& site, const Usage& usage, const std::string& queue,
                         const std::string& qos, std::chrono::seconds time) {
    Quantities held = usage.quantities;
    held.hours = std::chrono::duration<double, std::chrono::hours::period>(time).count();
    std::vector<Sum> sums;
    for (const Draw& draw : draws_of(site, held, queue)) {
        const Pool& pool = *draw.pool;
        held.gpus = gpus_charged(pool, usage);
        double devices = 0;
        for (const DeviceKind* kind : draw.kinds)
            devices += held.*kind->quantity;
        const bool counts_devices = devices > 0 && pool.name != "cpu";
        held.count = counts_devices ? devices : held.cores;
        const auto own = pool.queue_charges.find(queue);
        const Formula& formula = own == pool.queue_charges.end() ? pool.charge : own->second;
        const double rate = pool.rate * rate_of(pool.queue_rates, queue) *
                            qos_rate(pool, qos, usage.is_worst_case) * type_rate(draw, usage);
        const char* noun = !counts_devices          ? "core"
                           : draw.kinds.size() == 1 ? draw.kinds.front()->noun
                                                    : "device";
        sums.push_back({&pool, &formula, held, noun, rate});
    }
    return sums;
}

Cost price(const Site& site, const Usage& usage, const std::string& queue, const std::string& qos,
           std::chrono::seconds time) {
    Cost cost;
    for (const Sum& sum : sums_of(site, usage, queue, qos, time))
        if (const Amount amount = sum.amount(); amount > 0)
            cost[sum.pool->name] = amount;
    return cost;
}

std::chrono::seconds Overtime::of(const std::string& queue) const {
    const auto own = by_queue.find(queue);
    return own == by_queue.end() ? usual : own->second;
}

std::chrono::seconds Overtime::added_to(std::chrono::seconds limit,
                                        const std::string& queue) const {
    return of(queue) == unlimited ? limit : limit + of(queue);
}

} // namespace mortise
