// Slurm's notation for lists of hosts, without libslurm.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace mortise {

inline constexpr std::size_t most_hosts = 65536;

/// "node[01-03,07],gpu1" as names, in the order written. Blanks and semicolons separate too.
std::vector<std::string> expand_hosts(std::string_view text);
std::set<std::string> distinct_hosts(std::string_view ranges);

/// The inverse, keeping the order: neighbours that share a prefix become a range.
std::string compress_hosts(const std::vector<std::string>& hosts);

/// "node2" before "node10".
bool host_order(std::string_view left, std::string_view right);

/// Without its domain.
inline std::string short_host(std::string_view host) {
    return std::string(host.substr(0, host.find('.')));
}

/// Appends to a comma list. Either may be empty.
inline void add_hosts(std::string& list, std::string_view more) {
    list.append(list.empty() || more.empty() ? "" : ",").append(more);
}

} // namespace mortise
