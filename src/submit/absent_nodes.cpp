#include "submit/absent_nodes.hpp"

#include "util/hostlist.hpp"

namespace mortise {

std::string AbsentNodes::left_out(const std::shared_ptr<const ShapeIndex>& index,
                                  const std::string& hosts, Clock::time_point now) {
    if (hosts.empty())
        return hosts;
    const std::scoped_lock lock(mutex_);
    // A node has gone only if the count is another, or if one has come in its place. A node that is
    // not the site's would go unseen, so all are looked for once a minute anyway.
    if (const std::size_t count = count_();
        std::exchange(counted_, count) != count || index != index_ ||
        std::ranges::any_of(absent_, exists_) || now - looked_ >= std::chrono::minutes(1)) {
        index_ = index;
        looked_ = now;
        absent_.clear();
        for (const NodeGroup& group : index->site().groups)
            std::ranges::remove_copy_if(group.names, std::inserter(absent_, absent_.end()),
                                        exists_);
    }
    if (absent_.empty())
        return hosts;
    std::vector<std::string> present = expand_hosts(hosts);
    std::erase_if(present, [&](const std::string& node) { return absent_.contains(node); });
    return compress_hosts(present);
}

} // namespace mortise
