#include "simulate/core/advice.hpp"

#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mortise::simulate {
namespace {

/// In points of device time. Two replays of one set-up can differ by as much.
constexpr double noise = 0.5;

bool can_keep(const Site& site, const NodeGroup& group) {
    return group.hardware.devices() > 0 &&
           std::ranges::none_of(site.queues, [&](const Queue& queue) {
               return queue.share != Share::cores &&
                      std::ranges::count(site.groups_of(queue), &group) > 0;
           });
}

/// The most that a node can keep for each device, and still run its part of the job.
std::optional<Keep> room_beside(const Arrival& job, const Hardware& hardware) {
    const std::uint64_t nodes = or_one(job.request.min_nodes);
    const std::uint64_t cores = job.request.max_nodes == 0 && job.request.tasks > 1
                                    ? 1
                                    : divide_up(job.cpus, nodes * hardware.threads_per_core);
    const Mebibytes memory = job.request.memory_per_node;
    const std::uint64_t devices = divide_up(job.devices, nodes);
    if (cores > hardware.cores() || memory > hardware.memory || devices > hardware.devices())
        return std::nullopt;
    const std::uint64_t others = hardware.devices() - devices;
    return others == 0 ? Keep{UINT16_MAX, largest_size}
                       : Keep{static_cast<unsigned>((hardware.cores() - cores) / others),
                              (hardware.memory - memory) / others};
}

/// On the kind of node where that takes the least away.
void make_room(const Arrival& job, const std::vector<NodeGroup*>& groups) {
    NodeGroup* best = nullptr;
    Keep lowered;
    double best_part = -1;
    for (NodeGroup* group : groups)
        if (const auto room = room_beside(job, group->hardware)) {
            if (!group->keep)
                return;
            const Keep left{std::min(room->cores, group->keep->cores),
                            std::min(room->memory, group->keep->memory)};
            const auto part = [](std::uint64_t some, std::uint64_t all) {
                return static_cast<double>(some + 1) / static_cast<double>(all + 1);
            };
            if (const double kept =
                    part(left.cores, group->keep->cores) * part(left.memory, group->keep->memory);
                kept > best_part)
                std::tie(best, lowered, best_part) = std::tuple(group, left, kept);
        }
    if (best != nullptr)
        best->keep = lowered.cores > 0 ? std::optional(lowered) : std::nullopt;
}

Site keeping(Site site, const Workload& workload, Keep need) {
    for (NodeGroup& group : site.groups)
        if (const Hardware& hardware = group.hardware;
            can_keep(site, group) && hardware.cores() > hardware.devices()) {
            const unsigned cores =
                std::min(static_cast<unsigned>(divide_up(need.cores, hardware.threads_per_core)),
                         (hardware.cores() - 1) / hardware.devices());
            const Mebibytes memory =
                need.memory > 0 ? need.memory : cores * (hardware.memory / hardware.cores());
            group.keep = {
                cores, std::min(memory, (hardware.memory - hardware.cpus()) / hardware.devices())};
        }
    std::map<std::string, std::vector<NodeGroup*>> groups_of;
    for (const Queue& queue : site.queues)
        for (const NodeGroup* group : site.groups_of(queue))
            groups_of[queue.name].push_back(
                &site.groups[static_cast<std::size_t>(group - site.groups.data())]);
    for (const Arrival& job : workload.arrivals) {
        const std::string& queues = job.request.queues;
        const Queue* queue = queues.empty() ? &site.queues.front()
                                            : site.find_queue(queues.substr(0, queues.find(',')));
        if (!queue->borrow)
            make_room(job, groups_of[queue->name]);
    }
    follow_keep_of_nodes(site);
    return site;
}

Site without_keep(Site site) {
    site.dry_run = false;
    for (Queue& queue : site.queues)
        queue.keep.reset();
    for (NodeGroup& group : site.groups)
        group.keep.reset();
    return site;
}

} // namespace

std::vector<Site> sites_to_try(const Site& site, const Workload& workload) {
    std::vector<Site> sites;
    if (std::ranges::any_of(workload.arrivals, [](const Arrival& job) { return job.devices > 0; }))
        // More than most jobs need leaves the larger ones too little to start on.
        for (const double share : {0.1, 0.25, 0.5})
            if (Site one = keeping(without_keep(site), workload,
                                   need_of_devices(workload.arrivals, share));
                one.has_keep() && std::ranges::count(sites, one) == 0)
                sites.push_back(std::move(one));
    return sites;
}

std::optional<std::size_t> best_of(const Outcome& stock, std::span<const Outcome> tried) {
    double most = stock.device_use;
    for (const Outcome& one : tried)
        most = one.refused <= stock.refused ? std::max(most, one.device_use) : most;
    std::optional<std::size_t> best;
    for (std::size_t position = 0; position < tried.size(); ++position)
        if (const Outcome& one = tried[position];
            one.refused <= stock.refused && one.device_use >= most - 2 * noise &&
            (one.device_use > stock.device_use + noise ||
             one.stranded < stock.stranded - 2 * noise) &&
            (!best || one.stranded < tried[*best].stranded - noise))
            best = position;
    return best;
}

std::string keep_lines(const Site& site) {
    std::string text;
    for (const NodeGroup& group : site.groups)
        if (group.keep)
            text += fmt::format(
                "\n[[nodes]]\nnames = \"{}\"\nkeep = {{ cores = {}, memory = \"{}\" }}\n",
                compress_hosts(group.names), group.keep->cores, format_size(group.keep->memory));
    return text;
}

} // namespace mortise::simulate
