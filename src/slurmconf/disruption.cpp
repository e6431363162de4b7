#include "slurmconf/disruption.hpp"

#include "slurmconf/sharing.hpp"
#include "util/hostlist.hpp"

#include <fmt/format.h>

namespace mortise::slurmconf {
namespace {

/// Render changes a node's sockets only together with this.
std::map<std::string, std::string> cores_per_socket(const std::vector<ConfLine>& lines) {
    std::map<std::string, std::string> cores;
    for (const ConfLine& line : with_defaults(lines, "nodename"))
        for (const std::string& node : hosts_in(line.front(), line.front().value))
            cores[node] = value_in(line, "corespersocket");
    return cores;
}

} // namespace

std::string Disruption::note() const {
    if (loses_all_jobs)
        return "Empty the queue first, as SelectType changes and Slurm would lose the jobs. Then "
               "restart slurmctld and every slurmd.";
    if (!reshaped_nodes.empty())
        return fmt::format("Let the jobs on {} end first, as their sockets change. Then restart "
                           "slurmctld and every slurmd. Other jobs are kept.",
                           reshaped_nodes);
    return "Restart slurmctld and every slurmd. Running and waiting jobs are kept.";
}

Disruption disruption_between(const std::vector<ConfLine>& before,
                              const std::vector<ConfLine>& after, const Release& release) {
    const Selector from = selector_of(cluster_settings(before), release.shares_nodes_by_default);
    const Selector to = selector_of(cluster_settings(after), release.shares_nodes_by_default);
    const auto old_cores = cores_per_socket(before);
    std::vector<std::string> reshaped;
    for (const auto& [node, cores] : cores_per_socket(after))
        if (old_cores.contains(node) && old_cores.at(node) != cores)
            reshaped.push_back(node);
    return {from != to && (from != Selector::cons_res || to != Selector::cons_tres),
            compress_hosts(reshaped)};
}

} // namespace mortise::slurmconf
