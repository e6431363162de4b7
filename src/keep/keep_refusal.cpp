#include "keep/keep_refusal.hpp"

#include "keep/counters.hpp"
#include "request/capacity.hpp"
#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace mortise {
namespace {

/// The most of something that the job could have on each of the nodes that it needs.
std::uint64_t most_on_each(const NodeFootprint& footprint, const Candidates& candidates,
                           const std::function<std::uint64_t(const Shape&)>& measure) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> offers; // with their numbers of nodes
    std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
    for (const Candidate& candidate : candidates.shapes) {
        const std::uint64_t amount = measure(*candidate.shape);
        offers.emplace_back(amount, candidate.nodes);
        if (candidate.named > 0)
            most = std::min(most, amount);
    }
    std::ranges::sort(offers, std::greater{});
    std::uint64_t nodes = 0;
    for (const auto& [amount, count] : offers)
        if ((nodes += count) >= footprint.nodes().least)
            return std::min(most, amount);
    return 0;
}

/// Why not even the job's smallest part finds its nodes.
std::string explain_part(const NodeFootprint& footprint, const Candidates& candidates) {
    const Request& request = footprint.request();
    const NodePart part{footprint.tasks_on_node().least, 1};
    const auto room = [&](Meter meter, const Shape& shape) -> std::uint64_t {
        if (!footprint.finds_devices(shape.hardware, part))
            return 0;
        const Keep keep = shape.kept_for_device();
        return spare(meter, shape) + footprint.use(shape.hardware, part).devices *
                                         (meter == Meter::cores ? keep.cores : keep.memory);
    };
    const auto suffices = [&](Meter meter) {
        return most_on_each(footprint, candidates, [&](const Shape& shape) -> std::uint64_t {
                   const Use use = footprint.use(shape.hardware, part);
                   return (meter == Meter::cores ? use.cores : use.memory) <= room(meter, shape)
                              ? 1
                              : 0;
               }) > 0;
    };
    const std::uint64_t cpus = most_on_each(footprint, candidates, [&](const Shape& shape) {
        return room(Meter::cores, shape) * usable_threads(shape.hardware, request);
    });
    const Mebibytes memory = most_on_each(
        footprint, candidates, [&](const Shape& shape) { return room(Meter::memory, shape); });
    const std::string most_cpus = counted(cpus, "CPU");
    if (!suffices(Meter::cores))
        return fmt::format("cores that are kept for devices: ask for at most {} on a node",
                           most_cpus);
    if (!suffices(Meter::memory))
        return fmt::format("memory that is kept for devices: ask for at most --mem={}M", memory);
    return fmt::format("cores or memory that are kept for devices: no node has both {} and {} for "
                       "it, so ask for less of one",
                       most_cpus, format_size(memory));
}

} // namespace

std::string explain_keep_refusal(const NodeFootprint& footprint, const Candidates& candidates) {
    const Reach most = reach(footprint, candidates, leaving_kept(footprint));
    if (!most.has_nodes)
        return "the job would take " + explain_part(footprint, candidates);
    if (most.tasks < footprint.tasks())
        return fmt::format(
            "{} would take cores or memory that are kept for devices: ask for at most --ntasks={}",
            counted(footprint.tasks(), "task"), most.tasks);
    return "the job fits beside the cores kept for devices only if it is spread in one certain "
           "way: give --nodes, --ntasks-per-node and --gpus-per-node, or ask for fewer CPUs";
}

std::string explain_shut_out(const NodeFootprint& footprint, const Candidates& candidates) {
    std::set<std::string> remedies;
    for (const Candidate& candidate : candidates.shapes) {
        const Hardware& hardware = candidate.shape->hardware;
        if (!candidate.shape->keep || candidate.nodes == 0 ||
            !footprint.fits(hardware, {footprint.tasks_on_node().least, 1}))
            continue;
        std::vector<Gres> all;
        for (const DeviceKind& kind : device_kinds)
            if (const unsigned count = devices_in_node(hardware, {kind.name}); count > 0)
                all.push_back({kind.name, "", count});
        remedies.insert("--gres=" + format_gres(all, ""));
    }
    return fmt::format("{} would strand the devices that the job does not ask for: drop it, or ask "
                       "for all of a node's with {}",
                       footprint.request().shuts_out, fmt::join(remedies, " or "));
}

} // namespace mortise
