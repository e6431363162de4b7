#include "sandbox/slurm_conf.hpp"

#include "keep/keep_plan.hpp"
#include "site/gpu_numbering.hpp"
#include "slurm/client/installation.hpp"
#include "slurmconf/gres_conf.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace mortise::sandbox {
namespace {

slurmconf::ConfLine parsed(const std::string& text) {
    return slurmconf::parse_settings(text, {"the private cluster"});
}

slurmconf::ConfLine node_line(const std::string& node, const Hardware& hardware,
                              const std::string& more) {
    // Slurm fills light nodes first, which keeps jobs without devices off the nodes that have them.
    std::string text = fmt::format(
        "NodeName={} Sockets={} CoresPerSocket={} ThreadsPerCore={} RealMemory={} Weight={} {}",
        node, hardware.sockets, hardware.cores_per_socket, hardware.threads_per_core,
        hardware.memory, 1 + hardware.devices(), more);
    if (!hardware.gpus.empty())
        text += fmt::format(" Gres={}", fmt::join(slurmconf::gres_entries(hardware, "gpu"), ","));
    return parsed(text);
}

slurmconf::ConfLine partition_line(const ShapeIndex& index, const Queue& queue) {
    std::string text =
        fmt::format("PartitionName={} Nodes={} Default={}", queue.name, compress_hosts(queue.nodes),
                    &queue == &index.site().queues.front() ? "YES" : "NO");
    // Without a default, a job that names no memory takes all, and the node runs one job.
    if (queue.share == Share::cores && !queue.keep) // which has a default of its own
        text += fmt::format(" DefMemPerCPU={}", default_memory_per_cpu(index, queue.name));
    if (queue.default_walltime)
        text += " DefaultTime=" + format_duration(*queue.default_walltime);
    if (queue.max_walltime)
        text += " MaxTime=" + format_duration(*queue.max_walltime);
    return parsed(text);
}

/// Slurm wants the same flags on all of a node's GPUs.
std::string variable_flags(const Hardware& hardware) {
    std::set<std::string> flags;
    for (const Gpu& gpu : hardware.gpus)
        flags.insert(fmt::format("{}_gpu_env", name_of(gpu.vendor)));
    return joined(flags, ",");
}

} // namespace

std::string render_scheduling(const Site& site, const NodeSettings& node_settings) {
    const slurmconf::RequiredSettings required(site, slurm::release());
    slurmconf::ConfLine settings =
        parsed("SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory "
               "JobSubmitPlugins=mortise GresTypes=gpu");
    if (site.has_fpgas()) // a job waits the moment that it takes to reset a card with its image
        settings.push_back(parsed("CompleteWait=3").front());
    std::string text;
    const auto write = [&](const slurmconf::ConfLine& line) {
        text += format_settings(line) + "\n";
    };
    for (const slurmconf::Setting& setting : changed(settings, required.of_cluster(settings)))
        write({setting});
    for (const NodeGroup& group : site.groups)
        for (const std::string& node : group.names) {
            const slurmconf::ConfLine line = node_line(node, group.hardware, node_settings(node));
            write(changed(line, required.of_node(node, line)));
        }
    const ShapeIndex index(in_force(site));
    for (const Queue& queue : index.site().queues) {
        const slurmconf::ConfLine line = partition_line(index, queue);
        write(changed(line, required.of_queue(line, settings)));
    }
    return text;
}

std::string render_gres(const Site& site, const NodeHardware& hardware_of) {
    std::string text = "AutoDetect=off\n";
    for (const std::string& node : site.node_names()) {
        const Hardware hardware = hardware_of(node);
        for (const std::size_t position : slurm_gpu_order(hardware)) {
            const Gpu& gpu = hardware.gpus[position];
            text += fmt::format("NodeName={} Name=gpu Type={} File={} Cores={} Flags={}\n", node,
                                gpu.type, gpu.file, slurmconf::cores_of(hardware, gpu.socket),
                                variable_flags(hardware));
        }
        for (const Fpga& card : hardware.fpgas)
            text += fmt::format("NodeName={} {}\n", node, slurmconf::card_settings(hardware, card));
    }
    return text;
}

std::string render_plugstack(const Site& site, const std::filesystem::path& plugin_folder) {
    const auto line = [&](const char* plugin) {
        return fmt::format("required {}\n", (plugin_folder / plugin).string());
    };
    return line("spank_mortise.so") + (site.has_fpgas() ? line("spank_fpga.so") : "");
}

} // namespace mortise::sandbox
