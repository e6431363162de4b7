#include "slurm/config.hpp"

#include "policy/gpu_numbering.hpp"
#include "site/hostlist.hpp"
#include "slurm/release.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace mortise::slurm {
namespace {

/// "gpu:k40:2,gpu:p100:1". slurmd numbers the GPUs in this order.
std::string gres_summary(const Hardware& hardware) {
    std::vector<std::string> entries;
    std::set<std::string> listed;
    for (const Gpu& gpu : hardware.gpus)
        if (listed.insert(gpu.type).second)
            entries.push_back(fmt::format("gpu:{}:{}", gpu.type,
                                          std::ranges::count(hardware.gpus, gpu.type, &Gpu::type)));
    return fmt::format("{}", fmt::join(entries, ","));
}

std::string node_description(const NodeGroup& group) {
    const Hardware& hardware = group.hardware;
    // Slurm fills light nodes first, which keeps jobs without GPUs off the nodes that have them.
    std::string text =
        fmt::format("Sockets={} CoresPerSocket={} ThreadsPerCore={} RealMemory={} Weight={}",
                    hardware.sockets, hardware.cores_per_socket, hardware.threads_per_core,
                    hardware.memory, 1 + hardware.gpus.size());
    if (!hardware.gpus.empty())
        text += " Gres=" + gres_summary(hardware);
    if (!group.properties.empty())
        text += fmt::format(" Features={}", fmt::join(group.properties, ","));
    return text;
}

/// Without a default, a job that names no memory takes all of it, and the node runs one job.
Mebibytes memory_per_cpu(const Site& site, const Queue& queue) {
    const std::set<std::string> members(queue.nodes.begin(), queue.nodes.end());
    Mebibytes least = std::numeric_limits<Mebibytes>::max();
    for (const NodeGroup& group : site.groups)
        if (std::ranges::any_of(group.names,
                                [&](const auto& node) { return members.contains(node); }))
            least = std::min(least, group.hardware.memory / group.hardware.cpus());
    return least;
}

std::string partition_line(const Site& site, const Queue& queue) {
    std::string line =
        fmt::format("PartitionName={} Nodes={} Default={}", queue.name, compress_hosts(queue.nodes),
                    &queue == &site.queues.front() ? "YES" : "NO");
    switch (queue.share) {
    case Share::cores:
        line += fmt::format(" DefMemPerCPU={}", memory_per_cpu(site, queue));
        break;
    case Share::blocks:
        line += " SelectTypeParameters=CR_Socket_Memory";
        break;
    case Share::nodes:
        line += " OverSubscribe=EXCLUSIVE";
        break;
    }
    if (queue.default_walltime)
        line += " DefaultTime=" + format_duration(*queue.default_walltime);
    if (queue.max_walltime)
        line += " MaxTime=" + format_duration(*queue.max_walltime);
    return line + "\n";
}

/// Slurm wants the same flags on all of a node's GPUs.
std::string variable_flags(const Hardware& hardware) {
    std::set<std::string> flags;
    for (const Gpu& gpu : hardware.gpus)
        flags.insert(fmt::format("{}_gpu_env", name_of(gpu.vendor)));
    return fmt::format("{}", fmt::join(flags, ","));
}

} // namespace

std::string render_scheduling(const Site& site, const NodeSettings& node_settings) {
    std::string text = "SelectType=select/cons_tres\n"
                       "SelectTypeParameters=CR_Core_Memory\n"

                       "GresTypes=gpu\n"
                       "JobSubmitPlugins=mortise\n";
    if (site.has_blocks())
        text += "CliFilterPlugins=mortise\n";
    for (const NodeGroup& group : site.groups)
        for (const std::string& node : group.names)
            text += fmt::format("NodeName={} {} {}\n", node, node_description(group),
                                node_settings(node));
    for (const Queue& queue : site.queues)
        text += partition_line(site, queue);
    return text;
}

std::string render_gres(const Site& site, const GpuFile& gpu_file) {
    std::string text = "AutoDetect=off\n";
    for (const NodeGroup& group : site.groups) {
        const Hardware& hardware = group.hardware;
        for (const std::string& node : group.names)
            for (const std::size_t position : slurm_gpu_order(hardware)) {
                const Gpu& gpu = hardware.gpus[position];
                // Cores= counts socket by socket, whatever numbers the kernel gave the CPUs.
                const unsigned first_core = gpu.socket * hardware.cores_per_socket;
                text += fmt::format("NodeName={} Name=gpu Type={} File={} Cores={}-{} Flags={}\n",
                                    node, gpu.type, gpu_file(node, position), first_core,
                                    first_core + hardware.cores_per_socket - 1,
                                    variable_flags(hardware));
            }
    }
    return text;
}

std::string render_plugstack(const std::filesystem::path& plugin_folder,
                             const std::filesystem::path& site_file) {
    return fmt::format("required {} {}\n", (plugin_folder / "spank_mortise.so").string(),
                       site_file.string());
}

std::string render_without_cgroups() {
    return fmt::format("CgroupPlugin={}\n", inert_cgroup_plugin);
}

std::filesystem::path stock_plugin_folder() {
    return MORTISE_SLURM_PLUGIN_FOLDER;
}

std::filesystem::path daemon_folder() {
    return MORTISE_SLURM_DAEMON_FOLDER;
}

} // namespace mortise::slurm
