// The most that a request can come to keep from others, in one queue.
#pragma once

#include "budget/pricing/price.hpp"
#include "request/node_footprint.hpp"

namespace mortise {

class MaxUsage {
public:
    /// `cpus` is the least that the job must have in all.
    MaxUsage(const ShapeIndex& index, const Request& request, std::uint64_t cpus,
             const std::string& queue);

    /// The shapes that could hold a part of the job.
    [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_.shapes; }
    [[nodiscard]] bool wants_devices() const {
        return footprint_.wants_devices() || footprint_.wants_shards();
    }
    [[nodiscard]] Span nodes() const { return footprint_.nodes(); }
    [[nodiscard]] bool can_run_on(const std::vector<Candidate>& some) const;

    /// With no shapes to go by, it is what the request spells out.
    [[nodiscard]] Usage on(const std::vector<Candidate>& some) const;
    /// The same, if the job could get blocks of these nodes that have no device.
    [[nodiscard]] std::optional<Usage>
    in_blocks_without_devices(const std::vector<Candidate>& some) const;

private:
    /// All that one node gives to a part of the job.
    [[nodiscard]] Quantities taken(const Shape& shape, NodePart part) const;
    /// The types of device that the job could get.
    [[nodiscard]] std::vector<Gres> types_on(const std::vector<Candidate>& some) const;
    /// The blocks that the job takes of each node; zero if it takes only cores.
    [[nodiscard]] unsigned blocks_taken(const Shape& shape) const;

    Share share_;
    Candidates candidates_;
    NodeFootprint footprint_;
};

} // namespace mortise
