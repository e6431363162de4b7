#include "site/gpu_numbering.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

void clear_indices(Hardware& hardware) {
    for (Gpu& gpu : hardware.gpus)
        gpu.index.reset();
}

} // namespace

std::vector<std::size_t> slurm_gpu_order(const Hardware& hardware) {
    const std::vector<Gpu>& gpus = hardware.gpus;
    std::vector<std::size_t> order(gpus.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t position) {
        return std::pair(gpus[position].index,
                         std::ranges::find(gpus, gpus[position].type, &Gpu::type));
    });
    return order;
}

void set_slurm_gpu_order(Hardware& hardware, const std::vector<std::size_t>& order) {
    clear_indices(hardware);
    if (order != slurm_gpu_order(hardware))
        for (unsigned index = 0; index < order.size(); ++index)
            hardware.gpus.at(order[index]).index = index;
}

Site without_gpu_indices(Site site) {
    std::vector<NodeGroup> groups;
    for (NodeGroup& group : site.groups) {
        clear_indices(group.hardware);
        if (!groups.empty() && groups.back().hardware == group.hardware &&
            groups.back().properties == group.properties && groups.back().keep == group.keep)
            std::ranges::move(group.names, std::back_inserter(groups.back().names));
        else
            groups.push_back(std::move(group));
    }
    site.groups = std::move(groups);
    return site;
}

} // namespace mortise
