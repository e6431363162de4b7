#include "site/site.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <set>

namespace mortise {

std::string_view name_of(Vendor vendor) {
    return vendor_names.at(static_cast<std::size_t>(vendor));
}

std::string_view name_of(Share share) {
    return share_names.at(static_cast<std::size_t>(share));
}

unsigned Hardware::cores_on(unsigned socket) const {
    return cores_per_socket - static_cast<unsigned>(std::distance(
                                  os_cores.lower_bound(socket * cores_per_socket),
                                  os_cores.lower_bound((socket + 1) * cores_per_socket)));
}

std::vector<std::string> Site::node_names() const {
    std::vector<std::string> names;
    for (const NodeGroup& group : groups)
        names.insert(names.end(), group.names.begin(), group.names.end());
    return names;
}

const NodeGroup* Site::find_group(std::string_view node) const {
    for (const NodeGroup& group : groups)
        if (std::ranges::count(group.names, node) > 0)
            return &group;
    return nullptr;
}

const Queue* Site::find_queue(std::string_view queue_name) const {
    const auto found = std::ranges::find(queues, queue_name, &Queue::name);
    return found == queues.end() ? nullptr : &*found;
}

const Pool* Site::find_pool(std::string_view pool_name) const {
    const auto found = std::ranges::find(pools, pool_name, &Pool::name);
    return found == pools.end() ? nullptr : &*found;
}

std::vector<std::string> Site::pool_names() const {
    std::vector<std::string> names;
    std::ranges::transform(pools, std::back_inserter(names), &Pool::name);
    return names;
}

Share Site::share_of(std::string_view node) const {
    for (const Queue& queue : queues)
        if (std::ranges::count(queue.nodes, node) > 0)
            return queue.share;
    return Share::cores;
}

Share Site::share_in(std::string_view queue_name) const {
    const Queue* queue = find_queue(queue_name);
    return queue != nullptr ? queue->share : Share::cores;
}

bool Site::has_blocks() const {
    return std::ranges::count(queues, Share::blocks, &Queue::share) > 0;
}

bool Site::has_fpgas() const {
    return std::ranges::any_of(
        groups, [](const NodeGroup& group) { return !group.hardware.fpgas.empty(); });
}

bool Site::has_shards() const {
    return std::ranges::any_of(groups,
                               [](const NodeGroup& group) { return group.hardware.shards > 0; });
}

bool Site::has_keep() const {
    return std::ranges::any_of(queues, [](const Queue& queue) { return queue.keep.has_value(); });
}

bool Site::lends_cores() const {
    return std::ranges::any_of(queues, &Queue::borrow);
}

bool Site::lends_to(std::string_view queue_name) const {
    const Queue* queue = find_queue(queue_name);
    return queue != nullptr && queue->borrow;
}

bool Site::places_jobs() const {
    return std::ranges::any_of(queues, &Queue::places_jobs);
}

std::vector<const NodeGroup*> Site::groups_of(const Queue& queue) const {
    const std::set<std::string_view> members(queue.nodes.begin(), queue.nodes.end());
    std::vector<const NodeGroup*> found;
    for (const NodeGroup& group : groups)
        if (std::ranges::any_of(group.names,
                                [&](const auto& node) { return members.contains(node); }))
            found.push_back(&group);
    return found;
}

std::string Shell::text() const {
    if (interface_id.empty())
        return platform.empty() ? "unknown" : platform;
    return platform.empty() ? interface_id : interface_id + " (" + platform + ")";
}

Vendor vendor_named(std::string_view name) {
    return static_cast<Vendor>(std::find(vendor_names.begin(), vendor_names.end() - 1, name) -
                               vendor_names.begin());
}

Vendor usual_card_vendor(std::string_view type) {
    const std::string lower = lower_case(type);
    const bool is_alveo =
        lower.starts_with("alveo") || lower.starts_with("vck") ||
        (lower.find_first_of("uv") == 0 && lower.find_first_of("0123456789") == 1);
    return is_alveo ? Vendor::amd : Vendor::intel;
}

std::string normal_id(std::string_view text) {
    constexpr std::size_t digits = 32;
    std::string id = lower_case(trim(text));
    std::erase(id, '-');
    return id.size() == digits && id.find_first_not_of("0123456789abcdef") == std::string::npos
               ? id
               : "";
}

void follow_keep_of_nodes(Site& site) {
    for (Queue& queue : site.queues)
        if (!queue.keep && !queue.borrow &&
            std::ranges::any_of(site.groups_of(queue),
                                [](const NodeGroup* group) { return group->keep.has_value(); }))
            queue.keep = Keep{0, 0};
}

Site in_force(Site site) {
    if (!site.dry_run)
        return site;
    for (NodeGroup& group : site.groups)
        group.keep.reset();
    for (Queue& queue : site.queues) {
        queue.keep.reset();
        queue.near = false;
        queue.block = BlockKind::socket;
        queue.share = queue.share == Share::blocks ? Share::cores : queue.share;
    }
    return site;
}

Site plain_site(std::vector<NodeGroup> groups) {
    Site site{.name = "mortise", .groups = std::move(groups)};
    site.queues.push_back({.name = "batch", .nodes = site.node_names()});
    return site;
}

} // namespace mortise
