// The search for the fewest blocks that hold a request.
#pragma once

#include "blocks/gres_binding.hpp"
#include "request/capacity.hpp"
#include "request/select_quirks.hpp"
#include "request/shapes.hpp"

namespace mortise {

/// Stands for a block count: all that each node has.
inline constexpr unsigned every_block = 0;

struct Fit {
    unsigned blocks = 1; ///< on each node
    NodeDemand demand;
    GresBinding binding = GresBinding::none;
    /// It gets a device in each block, though it wants fewer: Slurm cannot be made to add a block
    /// without one to a block with one.
    bool has_extra_devices = false;
    std::vector<const Shape*> shapes; ///< those on which the job may run
};

/// Slurm gives out no socket of which a core is set aside. A queue with such a node allocates by
/// core, and a job there fills its blocks only if they are all of one size.
bool allocates_by_core(const Candidates& candidates);

Span node_range(const Request& request, const Candidates& candidates);

/// The shapes that the job could get if it ran on `nodes` nodes.
std::vector<Candidate> open_to(const Candidates& candidates, std::uint64_t nodes);

/// The least number of nodes if that can do, and on it the fewest blocks. Otherwise the fewest
/// blocks in all, and then the fewest nodes.
std::optional<Fit> search_blocks(const Request& request, const Candidates& candidates,
                                 SelectQuirks quirks);

} // namespace mortise
