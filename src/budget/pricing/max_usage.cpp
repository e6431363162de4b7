#include "budget/pricing/max_usage.hpp"

#include "keep/keep_plan.hpp"
#include "request/capacity.hpp"
#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"

#include <algorithm>
#include <cmath>

namespace mortise {
namespace {

constexpr auto measures = std::apply(
    [](const auto&... kinds) {
        return std::array{&Quantities::cores, &Quantities::memory, kinds.quantity...};
    },
    device_kinds);

/// Rounding to cores repeats within this many tasks.
constexpr std::uint64_t most_probes = 9;

Candidates candidates_in(const ShapeIndex& index, Request request, const std::string& queue) {
    if (index.site().find_queue(queue) == nullptr)
        return {}; // at once, or each made-up name would cost a reading of the lists of hosts
    request.queues = queue;
    request.image.reset(); // the nodes that it rules out are among those excluded by now
    try {
        return index.candidates(request);
    } catch (const Error&) {
        return {}; // it names a node that only another of its queues has
    }
}

Request as_priced(const ShapeIndex& index, Request request, std::uint64_t cpus,
                  const std::string& queue) {
    const std::uint64_t nodes = or_one(request.min_nodes);
    const std::uint64_t each = or_one(request.cpus_per_task);
    if (request.cpus_per_gpu == 0 &&
        cpus > std::max({request.tasks * each, nodes * or_one(request.tasks_per_node) * each,
                         nodes * request.min_cpus_per_node})) {
        request.tasks = divide_up(cpus, each);
        request.overcommit = false;
    }
    if (request.memory_per_node + request.memory_per_cpu + request.memory_per_gpu == 0 &&
        index.site().find_queue(queue) != nullptr)
        request.memory_per_cpu = default_memory_per_cpu(index, queue);
    return request;
}

/// No node takes more than `first`, and the slopes for each further task and shared device.
struct Bound {
    Quantities first;
    Quantities each_task;
    Quantities each_device;
    Quantities fullest;
};

void raise(Quantities& most, const Quantities& other) {
    for (const auto measure : measures)
        most.*measure = std::max(most.*measure, other.*measure);
}

/// In nodes like this one.
double share_of(const Quantities& total, const Hardware& hardware) {
    const double gpus = hardware.gpus.empty() ? 0 : total.gpus / real(hardware.gpus.size());
    return std::min(total.nodes, std::max({total.cores / hardware.cores(),
                                           total.memory / gibibytes(hardware.memory), gpus}));
}

void raise_slope(Quantities& slope, const Quantities& first, std::uint64_t last,
                 const std::function<Quantities(std::uint64_t)>& at) {
    for (std::uint64_t count = 2; count <= last;
         count = count < most_probes || count == last ? count + 1 : last) {
        const Quantities there = at(count);
        for (const auto measure : measures)
            slope.*measure =
                std::max(slope.*measure, (there.*measure - first.*measure) / real(count - 1));
    }
}

} // namespace

MaxUsage::MaxUsage(const ShapeIndex& index, const Request& request, std::uint64_t cpus,
                   const std::string& queue)
    : share_(index.site().share_in(queue)), candidates_(candidates_in(index, request, queue)),
      footprint_(as_priced(index, request, cpus, queue), candidates_.named_nodes) {
    // Memory is left out, since the default that it may rest on is Slurm's to set.
    std::erase_if(candidates_.shapes, [&](const Candidate& candidate) {
        const Hardware& hardware = candidate.shape->hardware;
        const NodePart least{footprint_.tasks_on_node().least, footprint_.share_on(hardware).least};
        return candidate.nodes == 0 ||
               (footprint_.wants_shards() && index.site().has_shards() && hardware.shards == 0) ||
               !footprint_.finds_devices(hardware, least) ||
               footprint_.use(hardware, least).cores > hardware.cores();
    });
    if (candidates_.named_nodes >= footprint_.nodes().most)
        std::erase_if(candidates_.shapes, [](const Candidate& one) { return one.named == 0; });
}

bool MaxUsage::can_run_on(const std::vector<Candidate>& some) const {
    std::uint64_t named = 0;
    for (const Candidate& candidate : some)
        named += candidate.named;
    return named == candidates_.named_nodes && reach(footprint_, {some, named}, any_part).suffices;
}

unsigned MaxUsage::blocks_taken(const Shape& shape) const {
    const Request& request = footprint_.request();
    const unsigned all = block_count(shape.hardware);
    if (share_ == Share::nodes || !request.whole_nodes.empty())
        return all;
    if (share_ == Share::cores)
        return 0;
    // Without a plan, nothing keeps a job to part of a node.
    return request.blocks > 0 && request.blocks < all ? static_cast<unsigned>(request.blocks) : all;
}

Quantities MaxUsage::taken(const Shape& shape, NodePart part) const {
    const Hardware& hardware = shape.hardware;
    const Request& request = footprint_.request();
    const std::vector<Gres> devices = footprint_.devices(part);
    const Use use = footprint_.use(hardware, part);
    Quantities one{.cores = real(use.cores),
                   .memory = gibibytes(request.all_memory ? hardware.memory : use.memory)};
    for (const DeviceKind& kind : device_kinds)
        one.*kind.quantity = real(devices_in(devices, kind.name));
    if (hardware.shards > 0)
        one.gpus += real(footprint_.shards(part).most) / hardware.shards;
    if (const unsigned blocks = blocks_taken(shape); blocks > 0) {
        const unsigned cores = blocks * cores_per_block(hardware);
        Quantities kept{.cores = real(cores),
                        .memory = gibibytes(std::max(
                            share_ == Share::cores ? 0 : memory_of_blocks(hardware, blocks),
                            request.memory_per_cpu * cores * hardware.threads_per_core))};
        for (const DeviceKind& kind : device_kinds)
            kept.*kind.quantity = real(most_devices(hardware, {kind.name}, blocks));
        raise(one, kept);
    }
    return one;
}

Usage MaxUsage::on(const std::vector<Candidate>& some) const {
    Usage usage{.is_worst_case = true};
    const Span on_node = footprint_.tasks_on_node();
    const bool tasks_are_free = on_node.least < on_node.most;
    const std::uint64_t shared = footprint_.nodes().most > 1 ? footprint_.shared_devices() : 0;
    const NodePart least{tasks_are_free ? 1 : on_node.most,
                         shared > 0 ? 1 : or_one(footprint_.shared_devices())};
    const NodePart most{on_node.most, or_one(footprint_.shared_devices())};

    const Shape unknown;
    Bound bound;
    const std::uint64_t available = some.empty() ? footprint_.nodes().most : nodes_in(some);
    for (const Candidate& candidate : some.empty() ? std::vector<Candidate>{{&unknown}} : some) {
        const Shape& shape = *candidate.shape;
        const Quantities first = taken(shape, least);
        raise(bound.first, first);
        raise(bound.fullest, taken(shape, most));
        raise_slope(bound.each_task, first, tasks_are_free ? on_node.most : 0,
                    [&](std::uint64_t tasks) {
                        return taken(shape, {tasks, least.share});
                    });
        raise_slope(bound.each_device, first, shared, [&](std::uint64_t share) {
            return taken(shape, {least.tasks, share});
        });
    }

    Quantities& total = usage.quantities;
    const std::uint64_t most_nodes =
        std::clamp(available, footprint_.nodes().least, footprint_.nodes().most);
    for (const std::uint64_t nodes : {footprint_.nodes().least, most_nodes}) // it is linear between
        for (const auto measure : measures)
            total.*measure = std::max(
                total.*measure,
                std::min(real(nodes) * bound.fullest.*measure,
                         real(nodes) * bound.first.*measure +
                             real(beyond(footprint_.tasks(), nodes)) * bound.each_task.*measure +
                             real(beyond(shared, nodes)) * bound.each_device.*measure));
    for (const auto measure : measures)
        if (measure != &Quantities::memory &&
            (measure != &Quantities::gpus || !footprint_.wants_shards()))
            total.*measure = std::floor(total.*measure + 1e-6);
    total.nodes = real(most_nodes);
    total.node_share = some.empty() ? total.nodes : 0;
    for (const Candidate& candidate : some)
        total.node_share = std::max(total.node_share, share_of(total, candidate.shape->hardware));
    usage.types = types_on(some);
    return usage;
}

std::vector<Gres> MaxUsage::types_on(const std::vector<Candidate>& some) const {
    const std::vector<Gres> asked = footprint_.devices({});
    std::vector<Gres> types;
    for (const Candidate& candidate : some)
        for_each_device(candidate.shape->hardware, [&](const Device& device) {
            if (blocks_taken(*candidate.shape) > 0 ||
                (device.kind == gpu_kind && footprint_.wants_shards()) ||
                std::ranges::any_of(asked, [&](const Gres& gres) { return gres.accepts(device); }))
                types.push_back(as_gres(device));
        });
    return types;
}

std::optional<Usage> MaxUsage::in_blocks_without_devices(const std::vector<Candidate>& some) const {
    const auto has_bare_blocks = [&](const Candidate& candidate) {
        const Hardware& hardware = candidate.shape->hardware;
        std::vector<Block> bare = blocks_of(hardware);
        for_each_device(hardware, [&](const Device& device) {
            std::erase_if(bare, [&](const Block& block) { return block.has(device); });
        });
        return bare.size() >= blocks_taken(*candidate.shape);
    };
    if (wants_devices() || std::ranges::none_of(some, has_bare_blocks))
        return std::nullopt;
    Usage usage = on(some);
    for (const DeviceKind& kind : device_kinds)
        usage.quantities.*kind.quantity = 0;
    return usage;
}

} // namespace mortise
