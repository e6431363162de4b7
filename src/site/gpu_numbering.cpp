#include "site/gpu_numbering.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

/// Level Zero ignores an empty mask, but drops every device for an index that it lacks.
const char* no_devices(Vendor vendor) {
    return vendor == Vendor::intel ? "-1" : "";
}

std::size_t runtime_index(const std::vector<Gpu>& gpus, std::size_t position) {
    return static_cast<std::size_t>(std::ranges::count(gpus.begin(),
                                                       gpus.begin() + static_cast<long>(position),
                                                       gpus[position].vendor, &Gpu::vendor));
}

} // namespace

std::vector<std::size_t> slurm_gpu_order(const Hardware& hardware) {
    const std::vector<Gpu>& gpus = hardware.gpus;
    std::vector<std::size_t> order(gpus.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t position) {
        return std::ranges::find(gpus, gpus[position].type, &Gpu::type);
    });
    return order;
}

const char* visibility_variable(Vendor vendor) {
    constexpr std::array names{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};
    return names.at(static_cast<std::size_t>(vendor));
}

EnvironmentEdits hide_gpus(const Hardware& hardware) {
    EnvironmentEdits edits;
    for (const Gpu& gpu : hardware.gpus)
        edits[visibility_variable(gpu.vendor)] = no_devices(gpu.vendor);
    return edits;
}

EnvironmentEdits show_gpus(const Hardware& hardware, std::string_view slurm_indices) {
    const std::vector<std::size_t> order = slurm_gpu_order(hardware);
    std::map<Vendor, std::vector<std::size_t>> visible;
    for (const std::string_view word : split(slurm_indices, ",")) {
        const auto index = parse_count(word);
        if (!index || *index >= order.size())
            return {}; // UUIDs, which mean the same to everyone
        const std::size_t position = order[*index];
        visible[hardware.gpus[position].vendor].push_back(runtime_index(hardware.gpus, position));
    }
    EnvironmentEdits edits = hide_gpus(hardware);
    for (const auto& [vendor, indices] : visible)
        edits[visibility_variable(vendor)] = joined(indices, ",");
    // By default CUDA puts the fastest card first, and Level Zero the discrete ones.
    if (visible.contains(Vendor::nvidia))
        edits["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
    if (visible.contains(Vendor::intel))
        edits["ZE_ENABLE_PCI_ID_DEVICE_ORDER"] = "1";
    return edits;
}

} // namespace mortise
