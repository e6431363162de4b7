// From chunks to what is asked of Slurm, and from what Slurm gave back to slots on hosts.
#pragma once

#include "pbs/core/resources.hpp"
#include "request/request.hpp"

namespace mortise::pbs {

/// Whether `requests_for` needs the site's nodes, and not just its queue.
bool needs_nodes(const Resources& resources);

/// One request if the job's nodes are to be alike. Otherwise one for each chunk, which make up a
/// heterogeneous job. Throws if no nodes of the queue could ever fit.
std::vector<Request> requests_for(const Resources& resources, const Site& site, const Queue& queue);

/// What a job holds on one node.
struct Host {
    std::string name;
    std::uint32_t component = 0; ///< of a heterogeneous job
    std::uint64_t cpus = 1;
    std::vector<unsigned> gpus;
};

/// How many of the job's slots are on each of `hosts`.
std::vector<std::uint64_t> slots_on(const std::vector<Host>& hosts, const Resources& resources);

} // namespace mortise::pbs
