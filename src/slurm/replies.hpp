// What libslurm's calls return, with owners and exceptions.
#pragma once

#include "site/error.hpp"
#include "slurm/host.hpp"

#include <cerrno>
#include <memory>
#include <span>

namespace mortise::slurm {

template <auto Free>
struct Freer {
    void operator()(auto* message) const { Free(message); }
};

template <typename Message, auto Free>
using Owned = std::unique_ptr<Message, Freer<Free>>;

using JobList = Owned<job_info_msg_t, slurm_free_job_info_msg>;
using NodeList = Owned<node_info_msg_t, slurm_free_node_info_msg>;

inline std::span<const job_info_t> records(const JobList& list) {
    return {list->job_array, list->record_count};
}

inline std::span<const node_info_t> records(const NodeList& list) {
    return {list->node_array, list->record_count};
}

inline void check(int status, std::string_view action) {
    if (status != SLURM_SUCCESS)
        throw Error("slurmctld could not {}: {}", action, slurm_strerror(errno));
}

} // namespace mortise::slurm
