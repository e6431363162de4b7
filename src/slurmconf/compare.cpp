#include "slurmconf/compare.hpp"

#include "site/device_blocks.hpp"
#include "slurmconf/gres_conf.hpp"
#include "slurmconf/node_line.hpp"
#include "slurmconf/sharing.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {
namespace {

constexpr const char* make_them_agree =
    "correct the one that is wrong; `mortise import` shows Slurm's view as a site file";

std::string devices_of(const Hardware& hardware, const char* name) {
    const auto entries = gres_entries(hardware, name);
    return entries.empty() ? fmt::format("no {}", name) : joined(entries, ",");
}

bool has_same_devices(const Hardware& left, const Hardware& right, const char* name) {
    const auto these = devices_named(left, name);
    const auto those = devices_named(right, name);
    const auto is_untyped = [&](const std::vector<Device>& devices) {
        return std::ranges::count(devices, name, &Device::type) > 0;
    };
    return is_untyped(these) || is_untyped(those)
               ? these.size() == those.size()
               : devices_of(left, name) == devices_of(right, name) ||
                     (name == std::string_view("gpu") && // whose order the site in force is told
                      std::ranges::is_permutation(these, those, {}, &Device::type, &Device::type));
}

void compare_usable(const std::string& node, const Shape& shape, const Hardware& slurms,
                    const ConfLine& line, Findings& findings) {
    if (const std::set<unsigned>& own = shape.hardware.os_cores;
        !std::ranges::includes(own, slurms.os_cores))
        findings.add(
            node, {Severity::fault,
                   fmt::format("CoreSpecCount or CpuSpecList sets aside cores {}, but the site {}",
                               as_ranges(slurms.os_cores), own.empty() ? "none" : as_ranges(own)),
                   fmt::format(R"(give these nodes os_cores = "{}" in the site file)",
                               as_ranges(slurms.os_cores))});
    const Mebibytes usable = memory_for_jobs(line);
    if (shape.hardware.memory > usable)
        findings.add(node,
                     {Severity::fault,
                      fmt::format("the site has {}MiB of memory, but Slurm has {}MiB for jobs",
                                  shape.hardware.memory, usable),
                      "set RealMemory, and give the site no more than that less MemSpecLimit"});
}

void compare_node(const RequiredSettings& required, const std::string& node, const Shape& found,
                  Findings& findings) {
    const Shape& shape = *required.index().shape_of(node);
    const auto differs = [&](const std::string& declared, const std::string& slurms) {
        findings.add(node, {Severity::fault,
                            fmt::format("the site has {}, but Slurm has {}", declared, slurms),
                            make_them_agree});
    };
    // Where no policy looks at sockets, one socket may stand for Slurm's of one core each.
    Hardware folded = found.hardware;
    if (folded.cores_per_socket == 1 && !required.places_jobs_on(node))
        std::swap(folded.sockets, folded.cores_per_socket);
    // Render divides Slurm's sockets further.
    if (shape.hardware.parts > 1 && shape.hardware.sockets % folded.sockets == 0 &&
        shape.hardware.all_cores() == folded.all_cores()) {
        folded.sockets = shape.hardware.sockets;
        folded.cores_per_socket = shape.hardware.cores_per_socket;
    }
    if (processors_of(shape.hardware) != processors_of(found.hardware) &&
        processors_of(shape.hardware) != processors_of(folded))
        differs(processors_of(undivided(shape.hardware)), processors_of(found.hardware));
    if (!has_same_devices(shape.hardware, found.hardware, "gpu"))
        differs(devices_of(shape.hardware, "gpu"), devices_of(found.hardware, "gpu"));
    if (!found.hardware.fpgas.empty() && !has_same_devices(shape.hardware, found.hardware, "fpga"))
        differs(devices_of(shape.hardware, "fpga"), devices_of(found.hardware, "fpga"));
    if (const unsigned shards = found.hardware.shards;
        shards > shape.hardware.shards && (shape.keep || required.site().has_budgets()))
        findings.add(node, {Severity::fault,
                            fmt::format("Slurm has {} of each GPU, but the site {}",
                                        counted(shards, "shard"), shape.hardware.shards),
                            fmt::format("give these nodes shards = {} in the site file", shards)});
    for (const std::string& feature : found.properties)
        if (std::ranges::count(shape.properties, feature) == 0)
            findings.add(
                node,
                {Severity::warning, fmt::format("the site lacks the feature {}", quote(feature)),
                 "add it to `properties`, or Mortise cannot plan for jobs that ask for it"});
}

void compare_nodes(const RequiredSettings& required, const Site& found,
                   const std::vector<ConfLine>& lines, Findings& findings) {
    const ShapeIndex slurms(found);
    const std::vector<std::string> nodes = required.site().node_names();
    const auto is_absent = [&](const std::string& node) {
        return slurms.shape_of(node) == nullptr;
    };
    // Nodes come and go, but a site with none of Slurm's is another cluster's.
    const Finding absent =
        std::ranges::all_of(nodes, is_absent)
            ? Finding{Severity::fault, "in the site, but no node of Slurm's", make_them_agree}
            : Finding{Severity::warning, "in the site, but no node of Slurm's just now",
                      "if it is no dynamic node, take it out of the site file"};
    for (const std::string& node : nodes)
        if (is_absent(node))
            findings.add(node, absent);
    for (const ConfLine& line : with_defaults(lines, "nodename"))
        for (const std::string& node : hosts_in(line.front(), line.front().value)) {
            const Shape* shape = required.index().shape_of(node);
            if (shape == nullptr)
                continue;
            compare_node(required, node, *slurms.shape_of(node), findings);
            if (required.places_jobs_on(node))
                compare_usable(node, *shape, slurms.shape_of(node)->hardware, line, findings);
        }
}

std::string hosts_of(const Queue& queue) {
    std::vector<std::string> nodes = queue.nodes;
    std::ranges::sort(nodes, host_order);
    return nodes.empty() ? "no node" : compress_hosts(nodes);
}

std::string times_of(const Queue& queue) {
    const auto text = [](const std::optional<std::chrono::seconds>& time) {
        return time ? format_duration(std::chrono::ceil<std::chrono::minutes>(*time)) : "none";
    };
    return fmt::format("the default time {} and the limit {}", text(queue.default_walltime),
                       text(queue.max_walltime));
}

void compare_foreign_queue(const RequiredSettings& required, const Queue& queue, bool is_closed,
                           Findings& findings) {
    Queue placed;
    std::ranges::copy_if(
        queue.nodes, std::back_inserter(placed.nodes), [&](const std::string& node) {
            const Shape* shape = required.index().shape_of(node);
            return shape != nullptr && (shape->share == Share::blocks || shape->keep);
        });
    if (is_closed && (!placed.nodes.empty() || required.site().has_budgets()))
        findings.add({Severity::warning,
                      fmt::format("partition {} is for maintenance and not in the site, so no "
                                  "policy places or prices its jobs",
                                  queue.name),
                      "use it only on nodes that are out of service"});
    else if (!placed.nodes.empty())
        findings.add({Severity::fault,
                      fmt::format("partition {} is not in the site, so its jobs would break the "
                                  "blocks or kept cores of {}",
                                  queue.name, hosts_of(placed)),
                      "add it to the site as a queue with the same share and keep, or take those "
                      "nodes out of it; if it is for maintenance, give it RootOnly=YES"});
    else if (required.site().has_budgets())
        findings.add({Severity::fault,
                      fmt::format("partition {} is not in the site, so its jobs cannot be priced",
                                  queue.name),
                      "add it to the site as a queue"});
}

/// Takes the dynamic nodes that the site lacks out of Slurm's queue.
void compare_dynamic_nodes(const RequiredSettings& required, const Queue& queue,
                           const std::set<std::string>& dynamic, Queue& slurms,
                           Findings& findings) {
    const bool has_policy =
        queue.share == Share::blocks || queue.keep || required.site().has_budgets();
    std::erase_if(slurms.nodes, [&](const std::string& node) {
        if (!dynamic.contains(node) || required.index().shape_of(node) != nullptr)
            return false;
        findings.add(
            node, {has_policy ? Severity::fault : Severity::warning,
                   fmt::format("a dynamic node in partition {}, but not in the site", queue.name),
                   "add it to the site's nodes and to that queue, and render again"});
        return true;
    });
}

void compare_own_queues(const RequiredSettings& required, const Site& found,
                        const std::vector<ConfLine>& lines, Findings& findings) {
    const std::vector<std::string> all = found.node_names();
    const std::set<std::string> present(all.begin(), all.end());
    std::set<std::string> dynamic;
    for (const ConfLine& line : lines)
        if (find_setting(line, "dynamic") != nullptr)
            dynamic.insert(line.front().value);
    for (Queue queue : required.site().queues) {
        const auto differs = [&](const std::string& declared, const std::string& other,
                                 Severity severity) {
            findings.add({severity,
                          fmt::format("queue {} has {} in the site, but {} in Slurm", queue.name,
                                      declared, other),
                          make_them_agree});
        };
        std::erase_if(queue.nodes,
                      [&](const std::string& node) { return !present.contains(node); });
        if (found.find_queue(queue.name) == nullptr) {
            if (!queue.nodes.empty())
                differs(hosts_of(queue), "no partition", Severity::fault);
            continue;
        }
        Queue slurms = *found.find_queue(queue.name);
        compare_dynamic_nodes(required, queue, dynamic, slurms, findings);
        if (hosts_of(queue) != hosts_of(slurms))
            differs(hosts_of(queue), hosts_of(slurms), Severity::fault);
        else if (required.site().has_budgets() && times_of(queue) != times_of(slurms))
            differs(times_of(queue), times_of(slurms), Severity::warning); // prices follow Slurm
    }
}

void compare_queues(const RequiredSettings& required, const Site& found,
                    const std::vector<ConfLine>& lines, Findings& findings) {
    const Site& site = required.site();
    compare_own_queues(required, found, lines, findings);
    std::set<std::string> closed;
    for (const ConfLine& line : with_defaults(lines, "partitionname"))
        if (is_for_maintenance(line))
            closed.insert(line.front().value);
    for (const Queue& queue : found.queues)
        if (site.find_queue(queue.name) == nullptr)
            compare_foreign_queue(required, queue, closed.contains(queue.name), findings);
    if (const std::string& usual = found.queues.front().name;
        usual != site.queues.front().name && site.find_queue(usual) != nullptr &&
        found.find_queue(site.queues.front().name) != nullptr)
        findings.add({Severity::fault,
                      fmt::format("the site's default queue is {}, but Slurm's is {}",
                                  site.queues.front().name, usual),
                      fmt::format("put {} first in the site file", usual)});
}

} // namespace

std::string processors_of(const Hardware& hardware) {
    return fmt::format("{} of {} of {}", counted(hardware.sockets, "socket"),
                       counted(hardware.cores_per_socket, "core"),
                       counted(hardware.threads_per_core, "thread"));
}

void compare(const RequiredSettings& required, const Site& found,
             const std::vector<ConfLine>& lines, Findings& findings) {
    compare_nodes(required, found, lines, findings);
    compare_queues(required, found, lines, findings);
    if (required.site().has_budgets() &&
        !value_in(cluster_settings(lines), "accountingstoragetype").ends_with("slurmdbd"))
        findings.add({Severity::fault, "budgets need slurmdbd, which the cluster does not use",
                      "set up Slurm's accounting first, or take [pools] out of the site file"});
}

} // namespace mortise::slurmconf
