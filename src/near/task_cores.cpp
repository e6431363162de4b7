#include "near/task_cores.hpp"

#include "site/device_blocks.hpp"

namespace mortise {
namespace {

using CoresByGpu = std::map<std::size_t, std::vector<unsigned>>;

/// `by_socket` passes over what is known of finer distances.
CoresByGpu divide_cores(const Hardware& hardware, const StepShare& step, bool by_socket) {
    std::map<std::set<unsigned>, std::vector<std::size_t>> domains;
    for (const std::size_t position : step.gpus) {
        const Gpu& gpu = hardware.gpus.at(position);
        domains[nearest_cores(hardware, gpu.socket,
                              by_socket || hardware.parts > 1 ? "" : gpu.cores)]
            .push_back(position);
    }
    CoresByGpu parts;
    std::set<unsigned> left = step.cores;
    for (const auto& [nearest, gpus] : domains) {
        std::vector<unsigned> cores;
        std::ranges::set_intersection(nearest, left, std::back_inserter(cores));
        for (std::size_t at = 0; at < cores.size(); ++at) {
            parts[gpus[at * gpus.size() / cores.size()]].push_back(cores[at]);
            left.erase(cores[at]);
        }
    }
    return parts;
}

} // namespace

std::set<unsigned> cores_for_task(const Hardware& hardware, const StepShare& step,
                                  const std::vector<std::size_t>& own) {
    if (own.size() >= step.gpus.size())
        return {};
    for (const bool by_socket : {false, true}) {
        CoresByGpu parts = divide_cores(hardware, step, by_socket);
        if (!std::ranges::all_of(step.gpus, [&](std::size_t gpu) {
                return parts[gpu].size() * own.size() * hardware.threads_per_core >=
                       step.cpus_per_task;
            }))
            continue;
        std::set<unsigned> cores;
        for (const std::size_t gpu : own)
            cores.insert(parts[gpu].begin(), parts[gpu].end());
        return cores;
    }
    return {};
}

} // namespace mortise
