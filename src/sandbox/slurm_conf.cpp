#include "sandbox/slurm_conf.hpp"

#include "keep/keep_plan.hpp"
#include "site/gpu_numbering.hpp"
#include "slurm/client/installation.hpp"
#include "slurmconf/gres_conf.hpp"
#include "slurmconf/plugin_names.hpp"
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

// A requeued job waits for sched_interval. bf_interval decides how soon a small job passes a
// blocked one. bf_max_time would default to it, and a pass that the clock's next tick cuts short is
// not run again until some job changes.
constexpr std::string_view quick_scheduling =
    "batch_sched_delay=0,sched_min_interval=0,sched_interval=5,bf_interval=1,bf_max_time=30";

std::string scheduler_parameters(const std::string& own) {
    std::vector<std::string_view> words = split(own, ",");
    for (const std::string_view word : split(quick_scheduling, ","))
        if (lower_case(own).find(word.substr(0, word.find('=') + 1)) == std::string::npos)
            words.push_back(word);
    return joined(words, ",");
}

/// With each of `others` in the place of the line's own.
slurmconf::ConfLine overlaid(slurmconf::ConfLine line, const slurmconf::ConfLine& others) {
    slurmconf::Changes changes;
    for (const slurmconf::Setting& setting : others)
        changes.push_back({setting.spelling, setting.value});
    return changed(std::move(line), changes);
}

slurmconf::ConfLine cluster_line(const Site& site, const Blueprint& blueprint,
                                 const slurmconf::ConfLine& chosen) {
    // With cards, a job waits the moment that it takes to reset one with its image.
    // config_overrides lets a node claim hardware that this machine lacks.
    const std::string own = fmt::format(
        "JobSubmitPlugins=mortise GresTypes=gpu{} SlurmdParameters=config_overrides {} {}",
        site.has_shards() ? ",shard" : "", site.has_fpgas() ? "CompleteWait=3" : "",
        site.lends_cores() && !blueprint.rehearsed
            ? "PreemptType=preempt/partition_prio PreemptMode=REQUEUE "
              "SchedulerParameters=preempt_youngest_first"
            : "");
    slurmconf::ConfLine line = overlaid(parsed(own), chosen);
    if (blueprint.is_replay && blueprint.rehearsed) // it is to be as slow as the real one
        return line;
    return changed(line, {{"SchedulerParameters",
                           scheduler_parameters(value_in(line, "schedulerparameters"))}});
}

/// Empty if there is none of that kind and name.
slurmconf::ConfLine line_about(const std::vector<slurmconf::ConfLine>& lines, std::string_view kind,
                               const std::string& name) {
    for (const slurmconf::ConfLine& line : lines)
        if (line.front().key == kind && line.front().value == name)
            return line;
    return {};
}

slurmconf::ConfLine node_line(const std::string& node, const Hardware& hardware,
                              const std::string& more, const slurmconf::ConfLine& real) {
    // Slurm fills light nodes first, which keeps jobs without devices off the nodes that have them.
    std::string text = fmt::format(
        "NodeName={} Sockets={} CoresPerSocket={} ThreadsPerCore={} RealMemory={} Weight={} {}",
        node, hardware.sockets, hardware.cores_per_socket, hardware.threads_per_core,
        hardware.memory, real.empty() ? 1 + hardware.devices() : 1, more);
    if (!hardware.gpus.empty())
        text += fmt::format(" Gres={}", fmt::join(slurmconf::gres_entries(hardware, "gpu"), ","));
    if (hardware.shards > 0)
        text += fmt::format(",shard:{}", hardware.shards * hardware.gpus.size());
    return overlaid(parsed(text), real);
}

slurmconf::ConfLine partition_line(const ShapeIndex& index, const Queue& queue, bool is_rehearsal) {
    std::string text =
        fmt::format("PartitionName={} Nodes={} Default={}", queue.name, compress_hosts(queue.nodes),
                    &queue == &index.site().queues.front() ? "YES" : "NO");
    // Without a default, a job that names no memory takes all, and the node runs one job.
    // Beside kept cores, job_submit has a default of its own.
    if (queue.share == Share::cores && !queue.keep && !is_rehearsal)
        text += fmt::format(" DefMemPerCPU={}", default_memory_per_cpu(index, queue.name));
    if (queue.borrow && !is_rehearsal)
        text += " PriorityTier=0";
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

std::string render_scheduling(const Site& site, const Blueprint& blueprint,
                              const NodeSettings& node_settings) {
    const std::optional<std::string>& rehearsed = blueprint.rehearsed;
    const slurmconf::RequiredSettings required(site, slurm::release());
    const std::string chosen = rehearsed.value_or(
        "SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory EnforcePartLimits=ANY");
    std::vector<slurmconf::ConfLine> lines;
    for (const std::string_view line : split(chosen, "\n"))
        lines.push_back(parsed(std::string(line)));
    const slurmconf::ConfLine settings = cluster_line(site, blueprint, cluster_settings(lines));
    std::string text;
    const auto write = [&](const slurmconf::ConfLine& line) {
        text += format_settings(line) + "\n";
    };
    for (const slurmconf::Setting& setting : changed(settings, required.of_cluster(settings)))
        if (!blueprint.is_stock || setting.key != "jobsubmitplugins")
            write({setting});
    for (const NodeGroup& group : site.groups)
        for (const std::string& node : group.names) {
            const slurmconf::ConfLine line = node_line(node, group.hardware, node_settings(node),
                                                       line_about(lines, "nodename", node));
            write(changed(line, required.of_node(node, line)));
        }
    const ShapeIndex index(in_force(site));
    for (const Queue& queue : index.site().queues) {
        const slurmconf::ConfLine line =
            overlaid(partition_line(index, queue, rehearsed.has_value()),
                     line_about(lines, "partitionname", queue.name));
        write(changed(line, required.of_queue(line, settings)));
    }
    for (const slurmconf::ConfLine& line : with_defaults(lines, "partitionname"))
        if (site.find_queue(line.front().value) == nullptr)
            write(line);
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
    return line(slurmconf::spank_mortise_plugin) +
           (site.has_fpgas() ? line(slurmconf::spank_fpga_plugin) : "");
}

} // namespace mortise::sandbox
