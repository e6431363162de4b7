#include "blocks/block_search.hpp"

#include "util/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

/// Each binding, with each kind of device named first.
std::vector<Fit> ways_to_ask(unsigned blocks, NodeDemand demand, SelectQuirks quirks) {
    std::vector<Fit> ways;
    for (std::size_t turn = 0; turn == 0 || turn < demand.gres.size(); ++turn) {
        if (turn > 0)
            std::swap(demand.gres.front(), demand.gres[turn]);
        for (const GresBinding binding : all_bindings)
            if (binding != GresBinding::richest_socket || quirks.keeps_richest_socket)
                ways.push_back({.blocks = blocks, .demand = demand, .binding = binding});
    }
    return ways;
}

class Search {
public:
    Search(const Request& request, const Candidates& candidates, SelectQuirks quirks)
        : request_(request), candidates_(candidates), quirks_(quirks),
          range_(node_range(request, candidates)) {}

    [[nodiscard]] std::optional<Fit> run() const {
        const std::vector<unsigned> choices = block_counts();
        for (const unsigned blocks : choices)
            if (auto fit = attempt(blocks, range_.least))
                return fit;
        std::optional<Fit> best;
        const auto cost = [](const Fit& fit) {
            return std::tuple(fit.blocks == every_block, fit.blocks * fit.demand.nodes,
                              fit.demand.nodes);
        };
        for (const unsigned blocks : choices)
            for (const std::uint64_t nodes : larger_node_counts(blocks))
                if (auto fit = attempt(blocks, nodes)) {
                    if (!best || cost(*fit) < cost(*best))
                        best = std::move(fit);
                    break;
                }
        return best;
    }

private:
    [[nodiscard]] std::vector<unsigned> block_counts() const {
        if (request_.blocks == 0 && !request_.whole_nodes.empty())
            return {every_block};
        unsigned most = 0;
        for (const Candidate& candidate : candidates_.shapes)
            most = std::max(most, block_count(candidate.shape->hardware));
        std::vector<unsigned> counts;
        for (unsigned blocks = 1; blocks <= most; ++blocks)
            if (request_.blocks == 0 || request_.blocks == blocks)
                counts.push_back(blocks);
        if (request_.blocks == 0) // for nodes that hold the job with different counts of blocks
            counts.push_back(every_block);
        return counts;
    }

    [[nodiscard]] bool holds(const Hardware& hardware, unsigned blocks,
                             const NodeDemand& demand) const {
        if (blocks == every_block)
            blocks = block_count(hardware);
        return (request_.whole_nodes.empty() || blocks == block_count(hardware)) &&
               blocks_hold(hardware, blocks, request_, demand);
    }

    /// For each shape, the fewest nodes at which it holds its part. No other count can be best.
    [[nodiscard]] std::set<std::uint64_t> larger_node_counts(unsigned blocks) const {
        std::set<std::uint64_t> counts;
        for (const Candidate& candidate : candidates_.shapes) {
            const std::uint64_t too_few =
                last_allowed({range_.least + 1, range_.most}, [&](std::uint64_t nodes) {
                    return !holds(candidate.shape->hardware, blocks, demand_on(request_, nodes));
                });
            if (const std::uint64_t enough = std::max(range_.least, too_few) + 1;
                enough <= range_.most)
                counts.insert(enough);
        }
        return counts;
    }

    [[nodiscard]] std::vector<Candidate> bindable(std::vector<Candidate> able,
                                                  const Fit& fit) const {
        if (fit.blocks == every_block)
            return able;
        std::erase_if(able, [&](const Candidate& candidate) {
            return !guarantees(fit.binding, candidate.shape->hardware, fit.blocks, fit.demand);
        });
        // A job has one amount of memory, and --mem-per-cpu comes to more where cores have threads.
        Mebibytes memory = 0;
        for (const Candidate& candidate : able)
            memory =
                std::max(memory, memory_needed(candidate.shape->hardware, request_, fit.demand));
        std::erase_if(able, [&](const Candidate& candidate) {
            return memory_of_blocks(candidate.shape->hardware, fit.blocks) < memory;
        });
        if (fit.binding != GresBinding::none && fit.blocks > 1) {
            // enforce-binding rejects one task to a core, which is the only way to ask for several
            // blocks where one node's block has fewer threads than another node's core.
            unsigned whole_core = 1;
            for (const Candidate& candidate : able)
                whole_core =
                    std::lcm(whole_core, usable_threads(candidate.shape->hardware, request_));
            std::erase_if(able, [&](const Candidate& candidate) {
                const Hardware& hardware = candidate.shape->hardware;
                return cores_per_block(hardware) * usable_threads(hardware, request_) < whole_core;
            });
        }
        return able;
    }

    /// The sets of shapes among which one plan can choose.
    [[nodiscard]] std::vector<std::vector<Candidate>> by_size(const std::vector<Candidate>& able,
                                                              unsigned blocks) const {
        if (blocks == every_block || !allocates_by_core(candidates_))
            return {able};
        std::map<std::pair<unsigned, unsigned>, std::vector<Candidate>> sizes;
        for (const Candidate& candidate : able) {
            const Hardware& hardware = candidate.shape->hardware;
            sizes[{cores_per_block(hardware), usable_threads(hardware, request_)}].push_back(
                candidate);
        }
        std::vector<std::vector<Candidate>> sets;
        sets.reserve(sizes.size());
        for (auto& size : sizes)
            sets.push_back(std::move(size.second));
        return sets;
    }

    [[nodiscard]] std::optional<Fit> attempt(unsigned blocks, std::uint64_t nodes) const {
        NodeDemand demand = demand_on(request_, nodes);
        std::vector<Candidate> able = open_to(candidates_, nodes);
        std::erase_if(able, [&](const Candidate& candidate) {
            return !holds(candidate.shape->hardware, blocks, demand);
        });
        auto fit = best_binding(blocks, demand, able);
        if (fit || demand.gres.size() != 1 || demand.gres.front().count >= blocks)
            return fit;
        // Or else it would need more blocks than the node has without a device.
        demand.gres.front().count = blocks;
        std::erase_if(able, [](const Candidate& one) { return one.shape->hardware.parts == 1; });
        fit = best_binding(blocks, demand, able);
        if (fit)
            fit->has_extra_devices = true;
        return fit;
    }

    /// One job has one binding, so it gets the one that opens the most nodes to it.
    [[nodiscard]] std::optional<Fit> best_binding(unsigned blocks, const NodeDemand& demand,
                                                  const std::vector<Candidate>& able) const {
        if (able.empty())
            return std::nullopt;
        std::optional<Fit> best;
        std::uint64_t most_reached = demand.nodes - 1;
        for (const std::vector<Candidate>& alike : by_size(able, blocks))
            for (Fit& fit : ways_to_ask(blocks, demand, quirks_)) {
                std::uint64_t reached = 0;
                auto missing = std::ranges::count(candidates_.shapes, true, &Candidate::essential);
                for (const Candidate& candidate : bindable(alike, fit)) {
                    fit.shapes.push_back(candidate.shape);
                    reached += candidate.nodes;
                    missing -= candidate.essential ? 1 : 0;
                }
                if (missing == 0 && reached > most_reached) {
                    most_reached = reached;
                    best = std::move(fit);
                }
            }
        return best;
    }

    const Request& request_;
    const Candidates& candidates_;
    SelectQuirks quirks_;
    Span range_;
};

} // namespace

bool allocates_by_core(const Candidates& candidates) {
    return std::ranges::any_of(candidates.shapes, [](const Candidate& candidate) {
        return !candidate.shape->hardware.os_cores.empty();
    });
}

Span node_range(const Request& request, const Candidates& candidates) {
    const std::uint64_t for_tasks =
        request.tasks_per_node > 0 ? divide_up(request.tasks, request.tasks_per_node) : 0;
    const auto least =
        std::max<std::uint64_t>({1, request.min_nodes, candidates.named_nodes, for_tasks});
    // --blocks counts for each node, so more nodes must be asked for and not just fall out.
    const std::uint64_t most = request.max_nodes > 0
                                   ? std::min(request.max_nodes, most_useful_nodes(request))
                                   : (request.blocks > 0 ? least : most_useful_nodes(request));
    return {least, std::max(least, most)};
}

std::vector<Candidate> open_to(const Candidates& candidates, std::uint64_t nodes) {
    std::vector<Candidate> open;
    for (const Candidate& candidate : candidates.shapes)
        if (candidate.nodes > 0 && (candidate.essential || nodes > candidates.named_nodes))
            open.push_back(candidate);
    return open;
}

std::optional<Fit> search_blocks(const Request& request, const Candidates& candidates,
                                 SelectQuirks quirks) {
    return Search(request, candidates, quirks).run();
}

} // namespace mortise
