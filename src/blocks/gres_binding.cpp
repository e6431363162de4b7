#include "blocks/gres_binding.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

bool any_blocks_suffice(const Hardware& hardware, unsigned blocks, const NodeDemand& demand) {
    return std::ranges::all_of(demand.gres, [&](const Gres& gres) {
        std::vector<unsigned> counts = devices_by_block(hardware, gres);
        std::ranges::sort(counts);
        return gres.count <= std::accumulate(counts.begin(), counts.begin() + blocks, 0U);
    });
}

struct SocketCounts {
    unsigned with_any = 0;   ///< of the demanded devices
    unsigned with_share = 0; ///< one block's even share of every kind
};

SocketCounts count_sockets(const Hardware& hardware, unsigned blocks, const NodeDemand& demand) {
    std::vector<bool> any(hardware.sockets, false);
    std::vector<bool> share(hardware.sockets, true);
    for (const Gres& gres : demand.gres) {
        const std::vector<unsigned> counts = devices_by_block(hardware, gres);
        for (unsigned socket = 0; socket < hardware.sockets; ++socket) {
            any[socket] = any[socket] || counts[socket] > 0;
            share[socket] =
                share[socket] && gres.count % blocks == 0 && counts[socket] >= gres.count / blocks;
        }
    }
    return {static_cast<unsigned>(std::count(any.begin(), any.end(), true)),
            static_cast<unsigned>(std::count(share.begin(), share.end(), true))};
}

} // namespace

bool guarantees(GresBinding binding, const Hardware& hardware, unsigned blocks,
                const NodeDemand& demand) {
    const bool whole_node = blocks == hardware.sockets;
    // Slurm may put more than its share of an uneven total on any node, and it spreads a job's
    // cores over every socket from which a resource without a socket can be reached.
    if (!demand.uneven_totals.empty() || !std::ranges::all_of(demand.gres, &Gres::is_device))
        return binding == GresBinding::none && whole_node;
    if (demand.gres.empty())
        return binding == GresBinding::none;

    const SocketCounts sockets = count_sockets(hardware, blocks, demand);
    switch (binding) {
    case GresBinding::none:
        return any_blocks_suffice(hardware, blocks, demand);
    case GresBinding::bound:
        return blocks == 1 && sockets.with_share > 0 && sockets.with_share == sockets.with_any;
    case GresBinding::per_socket:
        return hardware.sockets > 1 && sockets.with_share >= blocks &&
               sockets.with_share ==
                   count_sockets(hardware, blocks, {.gres = {demand.gres.front()}}).with_share;
    case GresBinding::richest_socket:
        return blocks == 1 && sockets.with_share > 0 && demand.gres.size() == 1;
    }
    return false;
}

} // namespace mortise
