#include "pbs/core/placement.hpp"

#include "pbs/core/failure.hpp"
#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <set>
#include <unordered_map>

namespace mortise::pbs {
namespace {

constexpr std::uint64_t mebibyte = 1U << 20U;
constexpr std::size_t most_components = 128; // of a heterogeneous job, in Slurm

/// The nodes of one queue, by name and by property.
class Nodes {
public:
    Nodes(const Site& site, const Queue& queue) : site_(site), queue_(queue) {
        for (const std::string& name : queue.nodes)
            group_of_[name] = nullptr;
        for (const NodeGroup& group : site.groups)
            for (const std::string& name : group.names)
                if (const auto member = group_of_.find(name); member != group_of_.end()) {
                    member->second = &group;
                    ++size_of_[&group];
                }
    }

    /// The hardware of the nodes that suit a chunk, and how many have each. Empty if it is not
    /// known.
    using Suiting = std::vector<std::pair<const Hardware*, std::uint64_t>>;

    /// Sorts a chunk's words into the request.
    Suiting select(const Chunk& chunk, Request& request) const {
        std::set<std::string> properties;
        for (const std::string& word : chunk.words) {
            if (!group_of_.contains(word))
                properties.insert(checked_property(word));
            else if (request.required_nodes.empty() || request.required_nodes == word)
                request.required_nodes = word;
            else
                throw Failure(Code::over_limit, "no node is both {} and {}: join hosts with +",
                              request.required_nodes, word);
        }
        request.constraint = joined(properties, "&");
        std::uint64_t nodes = 0;
        Suiting suiting;
        for (const auto& [group, size] : size_of_)
            if ((request.required_nodes.empty() || group_of_.at(request.required_nodes) == group) &&
                std::ranges::all_of(properties, [&known = group->properties](const auto& word) {
                    return std::ranges::count(known, word) > 0;
                })) {
                suiting.emplace_back(&group->hardware, request.required_nodes.empty() ? size : 1);
                nodes += suiting.back().second;
            }
        if (!size_of_.empty() && nodes < (chunk.may_share_hosts ? 1 : chunk.count))
            throw Failure(Code::over_limit, "queue {} has {}{}{}: see pbsnodes", queue_.name,
                          nodes == 0 ? "no node" : "only " + counted(nodes, "node"),
                          chunk.words.empty() ? "" : " with ", fmt::join(chunk.words, ":"));
        return suiting;
    }

private:
    [[nodiscard]] const std::string& checked_property(const std::string& word) const {
        Words known;
        for (const auto& entry : size_of_) {
            const Words& properties = entry.first->properties;
            if (std::ranges::count(properties, word) > 0)
                return word;
            known.insert(known.end(), properties.begin(), properties.end());
        }
        for (const NodeGroup& group : site_.groups)
            if (std::ranges::count(group.names, word) + std::ranges::count(group.properties, word) >
                0)
                throw Failure(Code::over_limit, "queue {} has no node {}: choose another with -q",
                              queue_.name, word);
        std::ranges::sort(known);
        known.insert(known.end(), queue_.nodes.begin(), queue_.nodes.end());
        throw Failure(Code::over_limit, "{} is neither a property nor a node{}", quote(word),
                      known.empty() ? "" : fmt::format("; did you mean {}?", nearest(word, known)));
    }

    const Site& site_;
    const Queue& queue_;
    std::unordered_map<std::string_view, const NodeGroup*> group_of_;
    std::map<const NodeGroup*, std::uint64_t> size_of_;
};

std::vector<Gres> devices_of(const Chunk& chunk) {
    std::vector<Gres> devices{{"gpu", chunk.gpu_type, chunk.gpus}, {"fpga", "", chunk.fpgas}};
    for (const auto& [name, count] : chunk.gres)
        devices.push_back({name, "", count});
    std::erase_if(devices, [](const Gres& gres) { return gres.count == 0; });
    return devices;
}

void size_by_node(const Chunk& chunk, std::uint64_t slot_cpus, Request& request) {
    const std::uint64_t cpus = chunk.cpus > 0 ? chunk.cpus : times(chunk.slots, slot_cpus);
    if (cpus > most_on_node)
        throw Failure(Code::over_limit, "no node has {} CPUs", cpus);
    request.min_nodes = request.max_nodes = chunk.count;
    // With devices, Slurm refuses CPUs that are left over by the tasks.
    request.tasks_per_node = std::gcd(chunk.slots, cpus);
    request.tasks = request.tasks_per_node * chunk.count;
    request.cpus_per_task = cpus / request.tasks_per_node;
    request.min_cpus_per_node = cpus;
    request.memory_per_node = divide_up(chunk.bytes, mebibyte);
    request.gres_per_node = devices_of(chunk);
}

void size_by_task(const Chunk& chunk, std::uint64_t slot_cpus, Request& request) {
    request.tasks = chunk.count;
    request.cpus_per_task = chunk.cpus > 0 ? chunk.cpus : slot_cpus;
    request.memory_per_cpu = divide_up(divide_up(chunk.bytes, mebibyte), request.cpus_per_task);
    request.gres_per_task = devices_of(chunk);
    if (!request.required_nodes.empty())
        request.min_nodes = request.max_nodes = 1;
}

bool holds(const Hardware& hardware, const Chunk& chunk, std::uint64_t copies) {
    const auto gpus = std::ranges::count_if(hardware.gpus, [&](const Gpu& gpu) {
        return chunk.gpu_type.empty() || gpu.type == chunk.gpu_type;
    });
    return times(copies, chunk.cpus) <= hardware.cpus() &&
           times(copies, chunk.gpus) <= static_cast<std::uint64_t>(gpus) &&
           times(copies, chunk.fpgas) <= hardware.fpgas.size() &&
           (hardware.memory == 0 || times(copies, chunk.bytes) <= hardware.memory * mebibyte);
}

/// Slurm gives devices to each task or to each node. So chunks of several ranks with devices go in
/// equal numbers to as many nodes as there are for them.
void gather_on_nodes(Chunk& chunk, const Nodes::Suiting& suiting, const Queue& queue) {
    const auto has_room = [&](std::uint64_t copies) {
        std::uint64_t nodes = 0;
        for (const auto& [hardware, count] : suiting)
            nodes += holds(*hardware, chunk, copies) ? count : 0;
        return suiting.empty() || nodes >= chunk.count / copies;
    };
    std::uint64_t copies = 1;
    while (copies <= chunk.count && (chunk.count % copies != 0 || !has_room(copies)))
        ++copies;
    if (copies > chunk.count)
        throw Failure(Code::over_limit,
                      "{} chunks with devices and several ranks each cannot be spread evenly over "
                      "the nodes of queue {}: see pbsnodes, and ask for fewer or for one rank each",
                      chunk.count, queue.name);
    chunk.count /= copies;
    for (const auto amount :
         {&Chunk::slots, &Chunk::cpus, &Chunk::gpus, &Chunk::fpgas, &Chunk::bytes})
        chunk.*amount = times(chunk.*amount, copies);
    for (auto& entry : chunk.gres)
        entry.second = times(entry.second, copies);
    chunk.may_share_hosts = false;
}

Request request_for(Chunk chunk, const Resources& resources, const Nodes& nodes,
                    const Queue& queue) {
    Request request{.queues = queue.name, .blocks = resources.blocks};
    const bool in_slots = queue.slots > 0 && chunk.cpus == 0;
    const bool on_whole_nodes = queue.share == Share::nodes || resources.whole_nodes;
    if (in_slots && chunk.slots > queue.slots)
        throw Failure(Code::over_limit, "a node of queue {} has {}: ask for at most ppn={}",
                      queue.name, counted(queue.slots, "slot"), queue.slots);
    if (in_slots && chunk.may_share_hosts && on_whole_nodes) {
        chunk.slots = std::min<std::uint64_t>(chunk.count, queue.slots);
        chunk.count = divide_up(chunk.count, queue.slots);
        for (const auto amount : {&Chunk::gpus, &Chunk::fpgas, &Chunk::bytes})
            chunk.*amount = times(chunk.*amount, chunk.slots);
        chunk.may_share_hosts = false;
    }
    const Nodes::Suiting suiting = nodes.select(chunk, request);
    if (chunk.may_share_hosts && chunk.slots > 1 && !devices_of(chunk).empty())
        gather_on_nodes(chunk, suiting, queue);
    std::uint64_t node_cpus = UINT64_MAX;
    for (const auto& entry : suiting)
        node_cpus = std::min<std::uint64_t>(node_cpus, entry.first->cpus());
    const bool is_whole =
        on_whole_nodes || (in_slots && !chunk.may_share_hosts && chunk.slots == queue.slots);
    const std::uint64_t slot_cpus = in_slots && !is_whole ? or_one(node_cpus / queue.slots) : 1;
    (chunk.may_share_hosts ? size_by_task : size_by_node)(chunk, slot_cpus, request);
    if (is_whole && queue.share != Share::nodes) {
        request.whole_nodes = "--exclusive";
        request.all_memory = chunk.bytes == 0;
    }
    return request;
}

/// Whether one job can have both, as neither would get more than it asks for.
bool are_alike(const Request& left, const Request& right, const Queue& queue) {
    const bool whole = queue.share == Share::nodes || !left.whole_nodes.empty();
    return left.tasks_per_node > 0 && right.tasks_per_node > 0 &&
           left.constraint == right.constraint && left.whole_nodes == right.whole_nodes &&
           left.gres_per_node == right.gres_per_node &&
           left.memory_per_node == right.memory_per_node &&
           (left.min_cpus_per_node == right.min_cpus_per_node || (whole && queue.slots > 0));
}

Request merged(const std::vector<Request>& requests) {
    Request all = std::ranges::max(requests, {}, &Request::min_cpus_per_node);
    Words hosts;
    all.min_nodes = 0;
    for (const Request& request : requests) {
        all.min_nodes += request.min_nodes;
        if (!request.required_nodes.empty())
            hosts.push_back(request.required_nodes);
    }
    all.max_nodes = all.min_nodes;
    all.tasks = all.min_nodes * all.tasks_per_node;
    all.required_nodes = compress_hosts(hosts);
    return all;
}

std::vector<Request> request_for_each(const Resources& resources, const Nodes& nodes,
                                      const Queue& queue) {
    std::vector<Request> requests;
    std::set<std::string> named;
    for (const Chunk& chunk : resources.chunks) {
        requests.push_back(request_for(chunk, resources, nodes, queue));
        if (const std::string& host = requests.back().required_nodes;
            !host.empty() && !named.insert(host).second)
            throw Failure(Code::bad_value, "{} is named twice: give it once, with all its ppn",
                          host);
    }
    return requests;
}

bool are_all_alike(const std::vector<Request>& requests, const Queue& queue) {
    return std::ranges::all_of(
        requests, [&](const Request& one) { return are_alike(one, requests[0], queue); });
}

/// Chunks that differ only in their ranks make one plain job, if each can have a host of its own.
std::optional<Request> scattered(Resources resources, const Nodes& nodes, const Queue& queue) try {
    for (Chunk& chunk : resources.chunks)
        if (chunk.cpus > 0)
            chunk.may_share_hosts = false;
    const std::vector<Request> requests = request_for_each(resources, nodes, queue);
    Chunk all = resources.chunks.front();
    all.count = resources.chunk_count();
    Request unused;
    nodes.select(all, unused);
    return are_all_alike(requests, queue) ? std::optional(merged(requests)) : std::nullopt;
} catch (const Failure&) {
    return std::nullopt; // there are too few
}

/// Each host has one copy, and each further one goes where most CPUs are left.
void spread(const Chunk& chunk, const std::vector<Host>& hosts, std::uint32_t component,
            std::vector<std::uint64_t>& slots) {
    std::vector<std::size_t> members;
    std::uint64_t cpus = 0;
    for (std::size_t at = 0; at < hosts.size(); ++at)
        if (hosts[at].component == component && slots[at] == 0) {
            members.push_back(at);
            cpus += hosts[at].cpus;
        }
    // Its GPUs tell exactly, unless it has whole nodes.
    std::uint64_t gpus = 0;
    for (const std::size_t at : members)
        gpus += hosts[at].gpus.size();
    const auto fills = [&](std::size_t at) { return hosts[at].gpus.size() % chunk.gpus == 0; };
    if (chunk.gpus > 0 && gpus == chunk.gpus * chunk.count && std::ranges::all_of(members, fills)) {
        for (const std::size_t at : members)
            slots[at] = hosts[at].gpus.size() / chunk.gpus * chunk.slots;
        return;
    }
    const auto each =
        static_cast<std::int64_t>(or_one(chunk.cpus > 0 ? chunk.cpus : cpus / chunk.count));
    std::priority_queue<std::pair<std::int64_t, std::size_t>> room;
    for (const std::size_t at : members)
        room.emplace(INT64_MAX, hosts.size() - at); // the earlier host wins a tie
    for (std::uint64_t copy = 0; copy < chunk.count && !room.empty(); ++copy) {
        const std::size_t at = hosts.size() - room.top().second;
        room.pop();
        slots[at] += chunk.slots;
        room.emplace(static_cast<std::int64_t>(hosts[at].cpus) -
                         each * static_cast<std::int64_t>(slots[at] / chunk.slots),
                     hosts.size() - at);
    }
}

} // namespace

bool needs_nodes(const Resources& resources) {
    return std::ranges::any_of(resources.chunks,
                               [](const Chunk& chunk) { return !chunk.words.empty(); });
}

std::vector<Request> requests_for(const Resources& resources, const Site& site,
                                  const Queue& queue) {
    const Nodes nodes(site, queue);
    std::vector<Request> requests = request_for_each(resources, nodes, queue);
    if (are_all_alike(requests, queue))
        return {merged(requests)};
    if (const auto request =
            requests.size() > 1 ? scattered(resources, nodes, queue) : std::nullopt)
        return {*request};
    if (requests.size() > most_components)
        throw Failure(Code::over_limit, "a job can have at most {} unlike parts", most_components);
    return requests;
}

std::vector<std::uint64_t> slots_on(const std::vector<Host>& hosts, const Resources& resources) {
    std::vector<std::uint64_t> slots(hosts.size());
    std::unordered_map<std::string_view, std::size_t> position_of;
    for (std::size_t at = 0; at < hosts.size(); ++at)
        position_of.emplace(hosts[at].name, at);
    std::vector<std::uint32_t> unnamed;
    for (std::uint32_t at = 0; at < resources.chunks.size(); ++at) {
        const Chunk& chunk = resources.chunks[at];
        const auto host = std::ranges::find_if(
            chunk.words, [&](const std::string& word) { return position_of.contains(word); });
        if (host != chunk.words.end())
            slots[position_of[*host]] += chunk.slots * chunk.count;
        else
            unnamed.push_back(at);
    }
    const bool is_heterogeneous = !hosts.empty() && hosts.back().component > 0;
    std::size_t next = 0;
    for (const std::uint32_t at : unnamed) {
        const Chunk& chunk = resources.chunks[at];
        if (chunk.may_share_hosts && (is_heterogeneous || resources.chunks.size() == 1))
            spread(chunk, hosts, is_heterogeneous ? at : 0, slots);
        else
            for (std::uint64_t left = chunk.count; left > 0 && next < hosts.size(); ++next)
                if (slots[next] == 0) {
                    slots[next] = chunk.slots;
                    --left;
                }
    }
    return slots;
}

} // namespace mortise::pbs
