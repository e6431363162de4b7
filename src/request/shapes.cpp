#include "request/shapes.hpp"

#include "request/constraint.hpp"
#include "request/image_fit.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace mortise {
namespace {

/// Addresses and device files differ between nodes that schedule alike.
Hardware anonymous(Hardware hardware) {
    for (Gpu& gpu : hardware.gpus)
        gpu.pci = gpu.file = "";
    for (Fpga& card : hardware.fpgas) {
        card.pci.clear();
        card.files.clear();
    }
    return hardware;
}

std::optional<Keep> keep_of(const Site& site, const NodeGroup& group,
                            const std::vector<bool>& in_queue) {
    for (std::size_t queue = 0; queue < in_queue.size(); ++queue)
        if (const auto& keep = site.queues[queue].keep; in_queue[queue] && keep &&
                                                        group.hardware.devices() > 0 &&
                                                        (group.keep || keep->cores > 0))
            return group.keep.value_or(*keep);
    return std::nullopt;
}

Shape new_shape(const Site& site, const Hardware& hardware, const NodeGroup& group,
                const std::vector<bool>& in_queue) {
    Shape shape{hardware, group.properties, in_queue, keep_of(site, group, in_queue)};
    if (const auto first = std::ranges::find(in_queue, true); first != in_queue.end()) {
        const Queue& queue = site.queues[static_cast<std::size_t>(first - in_queue.begin())];
        shape.share = queue.share;
    }
    for (std::size_t queue = 0; queue < in_queue.size(); ++queue) // beside an exclusive one
        if (in_queue[queue] && site.queues[queue].share == Share::cores) {
            shape.share = Share::cores;
            shape.near = shape.near || site.queues[queue].near;
        }
    return shape;
}

/// Takes `items` out of a comma list of hosts. False if they do not stand in it like that.
bool take_out(std::string& list, std::string_view items) {
    const std::size_t start = list.find(items);
    if (start == std::string::npos)
        return false;
    const std::size_t end = start + items.size();
    const std::size_t bracket = list.find_last_of("[]", start);
    if ((start > 0 && list[start - 1] != ',') || (end < list.size() && list[end] != ',') ||
        (bracket != std::string::npos && list[bracket] == '['))
        return false;
    list.erase(start, items.size());
    return true;
}

bool is_large_enough(const Hardware& hardware, const Request& request) {
    return hardware.sockets >= request.sockets_per_node &&
           hardware.cores_per_socket >= request.cores_per_socket &&
           hardware.threads_per_core >= request.threads_per_core;
}

} // namespace

std::uint64_t nodes_in(const std::vector<Candidate>& candidates) {
    std::uint64_t nodes = 0;
    for (const Candidate& candidate : candidates)
        nodes += candidate.nodes;
    return nodes;
}

ShapeIndex::ShapeIndex(Site site) : site_(std::move(site)) {
    std::unordered_map<std::string_view, std::vector<bool>> membership;
    for (const NodeGroup& group : site_.groups)
        for (const std::string& node : group.names)
            membership[node].resize(site_.queues.size());
    for (std::size_t queue = 0; queue < site_.queues.size(); ++queue)
        for (const std::string& node : site_.queues[queue].nodes)
            membership.at(node)[queue] = true;

    std::vector<std::vector<std::string>> members;
    for (const NodeGroup& group : site_.groups) {
        properties_.insert(group.properties.begin(), group.properties.end());
        const Hardware hardware = anonymous(group.hardware);
        for (const std::string& node : group.names) {
            const std::vector<bool>& in_queue = membership.at(node);
            const auto known = std::ranges::find_if(shapes_, [&](const Shape& shape) {
                return shape.in_queue == in_queue && shape.hardware == hardware &&
                       shape.properties == group.properties &&
                       shape.keep == keep_of(site_, group, in_queue);
            });
            const auto position = static_cast<std::size_t>(known - shapes_.begin());
            if (known == shapes_.end()) {
                shapes_.push_back(new_shape(site_, hardware, group, in_queue));
                members.emplace_back();
            }
            shape_of_node_[node] = position;
            members[position].push_back(node);
        }
    }
    for (std::size_t position = 0; position < shapes_.size(); ++position) {
        std::ranges::sort(members[position], host_order);
        shapes_[position].nodes = members[position].size();
        shapes_[position].hosts = compress_hosts(members[position]);
    }
}

std::vector<const Queue*> ShapeIndex::queues(std::string_view names) const {
    std::vector<const Queue*> found;
    for (const std::string_view name : split(names, ","))
        if (const Queue* queue = site_.find_queue(name); std::ranges::count(found, queue) == 0)
            found.push_back(queue);
    if (found.empty())
        found.push_back(&site_.queues.front());
    return found;
}

bool ShapeIndex::belongs(const Shape& shape, const std::vector<const Queue*>& queues) const {
    return std::ranges::any_of(queues, [&](const Queue* queue) {
        return queue != nullptr &&
               shape.in_queue[static_cast<std::size_t>(queue - site_.queues.data())];
    });
}

const Shape* ShapeIndex::shape_of(const std::string& node) const {
    const auto known = shape_of_node_.find(node);
    return known == shape_of_node_.end() ? nullptr : &shapes_[known->second];
}

bool ShapeIndex::within(std::string_view inner, std::string_view outer) const {
    const auto inner_queues = queues(inner);
    const auto outer_queues = queues(outer);
    return std::ranges::all_of(shapes_, [&](const Shape& shape) {
        return !belongs(shape, inner_queues) || belongs(shape, outer_queues);
    });
}

Candidates ShapeIndex::candidates(const Request& request) const {
    const auto job_queues = queues(request.queues);
    const Constraint constraint(request.constraint, properties_);
    const auto suits = [&](const Shape& shape) {
        return is_large_enough(shape.hardware, request) && constraint.allows(shape.properties) &&
               (!request.image || can_load(shape.hardware, request));
    };

    // Plans exclude whole shapes, which must not cost a visit to each of their nodes.
    std::string others = request.excluded_nodes;
    std::vector<std::uint64_t> open_count;
    open_count.reserve(shapes_.size());
    for (const Shape& shape : shapes_)
        open_count.push_back(take_out(others, shape.hosts) ? 0 : shape.nodes);
    const auto excluded = distinct_hosts(others);
    for (const std::string& node : excluded)
        if (const auto known = shape_of_node_.find(node); known != shape_of_node_.end())
            open_count[known->second] = beyond(open_count[known->second], 1);

    const auto named = distinct_hosts(request.required_nodes);
    std::vector<std::uint64_t> named_count(shapes_.size());
    for (const std::string& node : named) {
        const auto known = shape_of_node_.find(node);
        if (known == shape_of_node_.end() || !belongs(shapes_[known->second], job_queues))
            throw Error("the job's queue has no node {}: see sinfo for its nodes", quote(node));
        if (excluded.contains(node) || open_count[known->second] == 0 ||
            !suits(shapes_[known->second]))
            throw Error("--nodelist names {}, which the job's --exclude, --constraint, "
                        "--fpga-image or --extra-node-info rules out: drop one of them",
                        node);
        ++named_count[known->second];
    }

    // Slurm 22.05 reads a list longer than --nodes as an error, and later releases as a choice.
    const bool is_choice = request.max_nodes > 0 && request.max_nodes < named.size();
    Candidates result{.named_nodes = is_choice ? 0 : named.size()};
    for (std::size_t position = 0; position < shapes_.size(); ++position) {
        const Shape& shape = shapes_[position];
        if (!belongs(shape, job_queues))
            continue;
        Candidate candidate{.shape = &shape, .named = named_count[position]};
        if (is_choice)
            candidate.nodes = std::exchange(candidate.named, 0);
        else if (suits(shape))
            candidate.nodes = open_count[position];
        candidate.essential =
            candidate.named > 0 || (candidate.nodes > 0 && constraint.insists_on(shape.properties));
        result.shapes.push_back(candidate);
    }
    return result;
}

} // namespace mortise
