// What a request needs from each of its nodes, and whether some blocks of a node hold that.
#pragma once

#include "request/request.hpp"

namespace mortise {

/// Slurm gives every node of a job the same number of blocks, so this is the busiest node's need.
struct NodeDemand {
    std::uint64_t nodes = 1;
    std::uint64_t tasks = 1;
    std::uint64_t cpus = 1;
    std::uint64_t least_blocks = 1; ///< for options that count by the socket
    Mebibytes memory = 0;           ///< zero if the request leaves it open
    std::vector<Gres> gres;
    /// The job's totals, if they do not divide among its nodes; otherwise empty.
    std::vector<Gres> uneven_totals;
};

/// Everything that the request counts for the job as a whole.
std::vector<Gres> job_totals(const Request& request);

NodeDemand demand_on(const Request& request, std::uint64_t nodes);

/// The count of CPUs that sbatch sends with such a request.
std::uint64_t implied_cpus(const Request& request);
/// A job's count of `cpus`, if the rest of its request does not account for them; else zero.
std::uint64_t unexplained_cpus(Request request, std::uint64_t cpus);

/// The most nodes that Slurm could spread the request over, as each needs a task and a GPU.
std::uint64_t most_useful_nodes(const Request& request);

/// The threads of each core that the request lets its tasks use.
unsigned usable_threads(const Hardware& hardware, const Request& request);

std::uint64_t cores_needed(const Hardware& hardware, const Request& request,
                           const NodeDemand& demand);

/// Slurm counts --mem-per-cpu for every thread of the cores that it hands out.
Mebibytes memory_needed(const Hardware& hardware, const Request& request, const NodeDemand& demand);

/// The devices like `wanted` in the `blocks` that have most of them.
unsigned most_devices(const Hardware& hardware, const Gres& wanted, unsigned blocks);

bool blocks_hold(const Hardware& hardware, unsigned blocks, const Request& request,
                 const NodeDemand& demand);

} // namespace mortise
