#include "site/site.hpp"

#include <algorithm>

namespace mortise {

std::string_view name_of(Vendor vendor) {
    return vendor_names.at(static_cast<std::size_t>(vendor));
}

std::string_view name_of(Share share) {
    return share_names.at(static_cast<std::size_t>(share));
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

Share Site::share_of(std::string_view node) const {
    for (const Queue& queue : queues)
        if (std::ranges::count(queue.nodes, node) > 0)
            return queue.share;
    return Share::cores;
}

bool Site::has_blocks() const {
    return std::ranges::count(queues, Share::blocks, &Queue::share) > 0;
}

Site plain_site(std::vector<NodeGroup> groups) {
    Site site{.name = "mortise", .groups = std::move(groups)};
    site.queues.push_back({.name = "batch", .nodes = site.node_names()});
    return site;
}

} // namespace mortise
