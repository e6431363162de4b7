#include "slurm/config.hpp"

#include "policy/gpu_numbering.hpp"
#include "policy/keep.hpp"
#include "site/hostlist.hpp"
#include "slurm/release.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace mortise::slurm {
namespace {

/// "gpu:k40:2,gpu:p100:1". slurmd numbers the devices in this order.
std::vector<std::string> gres_entries(const Hardware& hardware) {
    std::vector<std::string> entries;
    for (const char* name : {"gpu", "fpga"}) {
        const std::vector<Device> devices = devices_named(hardware, name);
        std::set<std::string_view> listed;
        for (const Device& device : devices)
            if (listed.insert(device.type).second)
                entries.push_back(
                    fmt::format("{}:{}:{}", name, device.type,
                                std::ranges::count(devices, device.type, &Device::type)));
    }
    return entries;
}

std::string node_description(const NodeGroup& group, const std::string& node, const Shape& shape,
                             const Currency& currency) {
    const Hardware& hardware = group.hardware;
    // Slurm fills light nodes first, which keeps jobs without devices off the nodes that have them.
    std::string text =
        fmt::format("Sockets={} CoresPerSocket={} ThreadsPerCore={} RealMemory={} Weight={}",
                    hardware.sockets, hardware.cores_per_socket, hardware.threads_per_core,
                    hardware.memory, 1 + hardware.gpus.size() + hardware.fpgas.size());
    if (shape.keep && currency.slurm_keeps_cores())
        text += fmt::format(" RestrictedCoresPerGPU={}", shape.keep->cores);
    std::vector<std::string> entries = gres_entries(hardware);
    for (const Gres& tokens : currency.held_by(shape))
        entries.push_back(format_gres({tokens}, ""));
    if (!entries.empty())
        text += fmt::format(" Gres={}", fmt::join(entries, ","));
    std::vector<std::string> features = group.properties;
    if (!hardware.fpgas.empty())
        features.push_back(feature_of_node(node));
    if (!features.empty())
        text += fmt::format(" Features={}", fmt::join(features, ","));
    return text;
}

/// Counted socket by socket, whatever numbers the kernel gave the CPUs.
std::string cores_of(const Hardware& hardware, unsigned socket) {
    return fmt::format("{}-{}", socket * hardware.cores_per_socket,
                       (socket + 1) * hardware.cores_per_socket - 1);
}

std::string partition_line(const ShapeIndex& index, const Queue& queue) {
    std::string line =
        fmt::format("PartitionName={} Nodes={} Default={}", queue.name, compress_hosts(queue.nodes),
                    &queue == &index.site().queues.front() ? "YES" : "NO");
    switch (queue.share) {
    case Share::cores:
        // Without a default, a job that names no memory takes all, and the node runs one job.
        line += fmt::format(" DefMemPerCPU={}", default_memory_per_cpu(index, queue.name));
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

/// slurmdbd records only the devices and types that it is told to.
std::string accounted_devices(const Site& site) {
    std::set<std::string> names;
    for (const NodeGroup& group : site.groups)
        for (const char* name : {"gpu", "fpga"})
            for (const Device& device : devices_named(group.hardware, name))
                names.insert(
                    {fmt::format("gres/{}", name), fmt::format("gres/{}:{}", name, device.type)});
    return names.empty() ? "" : fmt::format("AccountingStorageTRES={}\n", fmt::join(names, ","));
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
    const ShapeIndex index(in_force(site));
    const Currency currency(index, can_keep_cores);
    std::string text = "SelectType=select/cons_tres\n"
                       "SelectTypeParameters=CR_Core_Memory\n"
                       "JobSubmitPlugins=mortise\n";
    text += site.has_fpgas() ? "GresTypes=gpu,fpga" : "GresTypes=gpu";
    for (const Gres& tokens : currency.held_by(index.shapes().front()))
        text += "," + tokens.name;
    text += "\n";
    if (site.has_fpgas()) // a job waits the moment that it takes to reset a card which has its
                          // image
        text += "CompleteWait=3\n";
    if (index.site().has_blocks() || index.site().has_keep())
        text += "CliFilterPlugins=mortise\n";
    if (site.needs_daemon()) // no other priority plugin reads the site factor
        text += "PriorityType=priority/multifactor\n";
    if (site.has_budgets())
        text += accounted_devices(site);
    for (const NodeGroup& group : site.groups)
        for (const std::string& node : group.names)
            text += fmt::format("NodeName={} {} {}\n", node,
                                node_description(group, node, *index.shape_of(node), currency),
                                node_settings(node));
    for (const Queue& queue : index.site().queues)
        text += partition_line(index, queue);
    return text;
}

std::string render_gres(const Site& site, const NodeHardware& hardware_of) {
    const ShapeIndex index(in_force(site));
    const Currency currency(index, can_keep_cores);
    std::string text = "AutoDetect=off\n";
    for (const std::string& node : site.node_names()) {
        const Hardware hardware = hardware_of(node);
        for (const std::size_t position : slurm_gpu_order(hardware)) {
            const Gpu& gpu = hardware.gpus[position];
            text += fmt::format("NodeName={} Name=gpu Type={} File={} Cores={} Flags={}\n", node,
                                gpu.type, gpu.file, cores_of(hardware, gpu.socket),
                                variable_flags(hardware));
        }
        for (const Fpga& card : hardware.fpgas)
            text += fmt::format("NodeName={} Name=fpga Type={} {}={} Cores={}\n", node, card.type,
                                card.files.size() > 1 ? "MultipleFiles" : "File",
                                fmt::join(card.files, ","), cores_of(hardware, card.socket));
        for (const Gres& tokens : currency.held_by(*index.shape_of(node)))
            text += fmt::format("NodeName={} Name={} Count={} Flags=CountOnly\n", node, tokens.name,
                                tokens.count);
    }
    return text;
}

std::string render_plugstack(const Site& site, const std::filesystem::path& plugin_folder,
                             const std::filesystem::path& site_file) {
    const auto line = [&](const char* plugin) {
        return fmt::format("required {} {}\n", (plugin_folder / plugin).string(),
                           site_file.string());
    };
    return line("spank_mortise.so") + (site.has_fpgas() ? line("spank_fpga.so") : "");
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
