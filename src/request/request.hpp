#pragma once

#include "request/gres.hpp"
#include "request/image_request.hpp"

#include <array>

namespace mortise {

/// What a user asked for, in the terms of sbatch's options. A count of zero was not given.
/// Every member is also listed in request_fields.hpp.
struct Request {
    std::string queues;       ///< comma list; empty for the default
    std::uint64_t blocks = 0; ///< on each node
    /// The option that makes Slurm hand out whole nodes, such as "--exclusive"; empty if none.
    std::string whole_nodes;
    /// The option that keeps other jobs off its nodes, or off their memory; empty if none.
    std::string shuts_out;
    bool lists_tasks = false; ///< --distribution=arbitrary

    std::uint64_t min_nodes = 0;
    std::uint64_t max_nodes = 0;
    std::string required_nodes;
    std::string excluded_nodes;
    std::string constraint;
    std::string preference;
    std::uint64_t sockets_per_node = 0;
    std::uint64_t cores_per_socket = 0;
    std::uint64_t threads_per_core = 0;

    std::uint64_t tasks = 0;
    std::uint64_t tasks_per_node = 0;
    std::uint64_t tasks_per_socket = 0;
    std::uint64_t tasks_per_core = 0;
    std::uint64_t tasks_per_gpu = 0;
    std::uint64_t cpus_per_task = 0;
    std::uint64_t cpus_per_gpu = 0;
    std::uint64_t min_cpus_per_node = 0;
    /// Of the whole job, if its tasks do not account for them all. Only the API can ask so.
    std::uint64_t bare_cpus = 0;
    bool overcommit = false;

    bool all_memory = false; ///< --mem=0
    Mebibytes memory_per_node = 0;
    Mebibytes memory_per_cpu = 0;
    Mebibytes memory_per_gpu = 0;

    std::vector<Gres> gres_per_job;
    std::vector<Gres> gres_per_node;
    std::vector<Gres> gres_per_socket;
    std::vector<Gres> gres_per_task;

    std::optional<ImageRequest> image;
    bool enforces_binding = false; ///< --gres-flags
    bool disables_binding = false;
    /// It runs in a reservation of some cores, which no other job could have had.
    bool has_reserved_cores = false;
    /// Set only by `completed`: the limit on the tasks of a core holds for --cpus-per-gpu too.
    bool limits_gpu_cpus = false;

    [[nodiscard]] auto gres_lists() const {
        return std::array{&gres_per_job, &gres_per_node, &gres_per_socket, &gres_per_task};
    }
    bool operator==(const Request&) const = default;
};

} // namespace mortise
