#include "hardware/affinity.hpp"

#include "os/posix.hpp"

#include <hwloc.h>
#include <sched.h>

#include <memory>

namespace mortise {

CoreMap::CoreMap(unsigned cores) {
    hwloc_topology_t topology = nullptr;
    checked(hwloc_topology_init(&topology), "start hwloc");
    const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(
        topology, hwloc_topology_destroy);
    // slurmd counts the whole machine, whatever cpuset this process is in.
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    checked(hwloc_topology_load(topology), "read this machine's processors");
    const auto threads = static_cast<unsigned>(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU));
    if (threads % cores != 0)
        return;
    cpus_.resize(cores);
    for (unsigned thread = 0; thread < threads; ++thread)
        cpus_[thread / (threads / cores)].push_back(
            hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, thread)->os_index);
}

void CoreMap::bind(const std::set<unsigned>& cores, bool one_thread) const {
    if (cpus_.empty() || cores.empty())
        return;
    std::vector<cpu_set_t> mask(32); // for 32,768 CPUs
    const std::size_t size = mask.size() * sizeof(cpu_set_t);
    for (const unsigned core : cores)
        for (std::size_t thread = 0; thread < (one_thread ? 1 : cpus_.at(core).size()); ++thread)
            CPU_SET_S(cpus_.at(core)[thread], size, mask.data());
    checked(sched_setaffinity(0, size, mask.data()), "bind the task to its GPUs' cores");
}

} // namespace mortise
