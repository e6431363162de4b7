#include "request/free_resources.hpp"

#include "request/capacity.hpp"
#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"

#include <algorithm>

namespace mortise {
namespace {

bool satisfies(const Gres& device, const Gres& wanted) {
    return device.name == wanted.name && wanted.accepts_type(device.type);
}

/// False if there are too few.
bool take(std::vector<Gres>& idle, const Gres& wanted) {
    std::uint64_t missing = wanted.count;
    std::erase_if(idle, [&](const Gres& device) {
        const bool taken = missing > 0 && satisfies(device, wanted);
        missing -= taken ? 1 : 0;
        return taken;
    });
    return missing == 0;
}

/// The job's -w and -x.
class HostFilter {
public:
    HostFilter(const NodeFootprint& footprint, const Candidates& candidates) {
        only_ = !footprint.request().required_nodes.empty() &&
                (candidates.named_nodes == 0 || candidates.named_nodes >= footprint.nodes().most);
        hosts_ = distinct_hosts(only_ ? footprint.request().required_nodes
                                      : footprint.request().excluded_nodes);
    }
    [[nodiscard]] bool passes(const std::string& node) const {
        return hosts_.contains(node) == only_;
    }

private:
    bool only_ = false;
    std::set<std::string> hosts_;
};

} // namespace

FreeResources::FreeResources(const ShapeIndex& index, const std::vector<NodeLoad>& loads) {
    for (const NodeLoad& load : loads) {
        const Shape* shape = index.shape_of(load.name);
        if (shape == nullptr)
            continue;
        const Hardware& hardware = shape->hardware;
        Node node{load.name,
                  beyond(hardware.cores(), divide_up(load.cpus, hardware.threads_per_core)),
                  beyond(hardware.memory, load.memory)};
        for_each_device(hardware,
                        [&](const Device& device) { node.devices.push_back(as_gres(device)); });
        for (const Gres& held : load.devices)
            take(node.devices, held);
        idle_devices_ += shape->keep ? node.devices.size() : 0;
        if (node.cores > 0)
            nodes_[shape].push_back(std::move(node));
    }
}

bool FreeResources::has_device_for(const NodeFootprint& footprint,
                                   const Candidates& candidates) const {
    const NodePart smallest{footprint.tasks_on_node().least, 1};
    const std::vector<Gres> wanted = footprint.devices(smallest);
    const HostFilter filter(footprint, candidates);
    const auto has_device = [&](const Node& node) {
        return std::ranges::find_first_of(node.devices, wanted, satisfies) != node.devices.end() &&
               filter.passes(node.name);
    };
    return std::ranges::any_of(candidates.shapes, [&](const Candidate& candidate) {
        const auto nodes = nodes_.find(candidate.shape);
        return candidate.nodes > 0 && nodes != nodes_.end() &&
               footprint.fits(candidate.shape->hardware, smallest) &&
               std::ranges::any_of(nodes->second, has_device);
    });
}

std::optional<FreeResources::Node>
FreeResources::after(Node node, const Shape& shape, const NodeFootprint& footprint, NodePart part) {
    for (const Gres& wanted : footprint.devices(part))
        if (!take(node.devices, wanted))
            return std::nullopt;
    const Use use = footprint.use(shape.hardware, part);
    const Keep keep = shape.kept_for_device();
    if (use.cores > beyond(node.cores, keep.cores * node.devices.size()) ||
        use.memory > beyond(node.memory, keep.memory * node.devices.size()))
        return std::nullopt;
    node.cores -= use.cores;
    node.memory -= use.memory;
    return node;
}

bool FreeResources::claim(const NodeFootprint& footprint, const Candidates& candidates) {
    const HostFilter filter(footprint, candidates);
    std::uint64_t tasks = footprint.tasks();
    std::uint64_t devices = footprint.shared_devices();
    std::vector<std::pair<Node*, Node>> changes;
    const auto is_placed = [&] {
        return changes.size() >= footprint.nodes().least && tasks == 0 && devices == 0;
    };
    const auto try_node = [&](const Shape& shape, Node& node) {
        const Span each = footprint.tasks_on_node();
        const std::uint64_t share =
            std::clamp<std::uint64_t>(node.devices.size(), 1, or_one(devices));
        const std::uint64_t count = last_allowed(
            {each.least, std::clamp(tasks, each.least, each.most)}, [&](std::uint64_t tried) {
                return after(node, shape, footprint, {tried, share}).has_value();
            });
        if (count == 0)
            return;
        changes.emplace_back(&node, after(node, shape, footprint, {count, share}).value());
        tasks = beyond(tasks, count);
        devices = beyond(devices, node.devices.size() - changes.back().second.devices.size());
    };
    for (const Candidate& candidate : candidates.shapes)
        for (Node& node : nodes_[candidate.shape]) {
            if (candidate.nodes == 0 || is_placed() || changes.size() == footprint.nodes().most)
                break;
            if (filter.passes(node.name) && (!node.devices.empty() || !footprint.wants_devices()))
                try_node(*candidate.shape, node);
        }
    if (!is_placed())
        return false;
    for (auto& [node, changed] : changes) {
        idle_devices_ = beyond(idle_devices_, node->devices.size() - changed.devices.size());
        *node = std::move(changed);
    }
    return true;
}

} // namespace mortise
