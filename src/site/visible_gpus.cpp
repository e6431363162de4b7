#include "site/visible_gpus.hpp"

#include "site/gpu_numbering.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

using Indices = std::vector<std::size_t>;

const char* visibility_variable(Vendor vendor) {
    return gpu_variable_names.at(static_cast<std::size_t>(vendor));
}

/// Level Zero ignores an empty mask, but drops every device for an index that it lacks.
const char* no_devices(Vendor vendor) {
    return vendor == Vendor::intel ? "-1" : "";
}

bool has_vendor(const Hardware& hardware, Vendor vendor) {
    return std::ranges::count(hardware.gpus, vendor, &Gpu::vendor) > 0;
}

Indices first_indices(std::size_t count) {
    Indices indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

/// Positions in `hardware.gpus`, by Slurm's index.
Indices real_order(const Hardware& hardware, const SlurmGpus& slurm) {
    const std::vector<Gpu>& gpus = hardware.gpus;
    if (slurm.detected &&
        std::ranges::count(gpus, gpus.front().vendor, &Gpu::vendor) == std::ssize(gpus))
        return first_indices(gpus.size());
    Indices order;
    for (const std::vector<std::string>& files : slurm.files) {
        const auto gpu = std::ranges::find_first_of(gpus, files, {}, &Gpu::file);
        if (gpu == gpus.end())
            return slurm_gpu_order(hardware);
        order.push_back(static_cast<std::size_t>(gpu - gpus.begin()));
    }
    return order.empty() ? slurm_gpu_order(hardware) : order;
}

std::size_t runtime_index(const std::vector<Gpu>& gpus, std::size_t position) {
    return static_cast<std::size_t>(std::ranges::count(gpus.begin(),
                                                       gpus.begin() + static_cast<long>(position),
                                                       gpus[position].vendor, &Gpu::vendor));
}

/// Slurm just removes the variables, which shows a runtime every GPU.
EnvironmentEdits hide_gpus(const Hardware& hardware) {
    EnvironmentEdits edits;
    for (const Gpu& gpu : hardware.gpus)
        edits[visibility_variable(gpu.vendor)] = no_devices(gpu.vendor);
    return edits;
}

/// AMD's HIP and OpenCL choose again, among the GPUs that ROCR_VISIBLE_DEVICES has left.
void stop_second_choice(const Hardware& hardware, std::size_t count, EnvironmentEdits& edits) {
    edits["GPU_DEVICE_ORDINAL"] = std::nullopt;
    if (has_vendor(hardware, Vendor::nvidia)) // without this, HIP would obey NVIDIA's variable
        edits["HIP_VISIBLE_DEVICES"] = joined(first_indices(count), ",");
    else
        edits[visibility_variable(Vendor::nvidia)] = std::nullopt;
}

/// By default, Level Zero counts the tiles of a card as devices.
const EnvironmentEdits::value_type& whole_intel_cards() {
    static const EnvironmentEdits::value_type edit{"ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE"};
    return edit;
}

EnvironmentEdits show_gpus(const Hardware& hardware, const SlurmGpus& slurm,
                           std::string_view listed) {
    if (slurm.confined)
        return has_vendor(hardware, Vendor::intel) ? EnvironmentEdits{whole_intel_cards()}
                                                   : EnvironmentEdits{};
    std::map<Vendor, Indices> visible;
    for (const std::size_t position : gpu_positions(hardware, slurm, listed))
        visible[hardware.gpus[position].vendor].push_back(runtime_index(hardware.gpus, position));
    if (visible.empty())
        return {}; // UUIDs, which mean the same to everyone
    EnvironmentEdits edits = hide_gpus(hardware);
    for (const auto& [vendor, indices] : visible)
        edits[visibility_variable(vendor)] = joined(indices, ",");
    // By default CUDA puts the fastest card first, and Level Zero the discrete ones.
    if (visible.contains(Vendor::nvidia))
        edits["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
    if (visible.contains(Vendor::intel))
        edits.insert({{"ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"}, whole_intel_cards()});
    if (visible.contains(Vendor::amd))
        stop_second_choice(hardware, visible.at(Vendor::amd).size(), edits);
    return edits;
}

bool has_policy(const Site& site, std::string_view node) {
    return std::ranges::any_of(site.queues, [&](const Queue& queue) {
        return queue.places_jobs() && std::ranges::count(queue.nodes, node) > 0;
    });
}

} // namespace

std::string listed_gpus(const Hardware& hardware, const GpuVariables& set) {
    for (const Gpu& gpu : hardware.gpus)
        if (const auto list = set.find(visibility_variable(gpu.vendor));
            list != set.end() && list->second != no_devices(gpu.vendor))
            return list->second;
    return "";
}

Indices gpu_positions(const Hardware& hardware, const SlurmGpus& slurm, std::string_view listed) {
    const Indices order = real_order(hardware, slurm);
    Indices positions;
    for (const std::string_view word : split(listed, ",")) {
        const auto index = parse_count(word);
        if (!index || *index >= order.size())
            return {};
        positions.push_back(order[*index]);
    }
    return positions;
}

bool detection_matters(const Site& site, SlurmGpus slurm) {
    slurm.detected = false;
    return !site.dry_run && std::ranges::any_of(site.groups, [&](const NodeGroup& group) {
        return real_order(group.hardware, slurm) != first_indices(group.hardware.gpus.size());
    });
}

EnvironmentEdits select_gpus(const Site& site, std::string_view node, const SlurmGpus& slurm,
                             const GpuVariables& step, const GpuVariables& task) {
    const NodeGroup* group = site.find_group(node);
    if (site.dry_run || group == nullptr)
        return {};
    const Hardware& hardware = group->hardware;
    if (const std::string listed = listed_gpus(hardware, task); !listed.empty())
        return show_gpus(hardware, slurm, listed);
    // Early releases take a step's variables from a task that --gpu-bind does not bind.
    if (const std::string listed = listed_gpus(hardware, step); !listed.empty()) {
        EnvironmentEdits edits = show_gpus(hardware, slurm, listed);
        edits.insert(step.begin(), step.end());
        return edits;
    }
    // With Flags=no_gpu_env, Slurm lists no GPUs even for a step that has some.
    return step.contains("SLURM_GPUS_ON_NODE") || !has_policy(site, node) ? EnvironmentEdits{}
                                                                          : hide_gpus(hardware);
}

} // namespace mortise
