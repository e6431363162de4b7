// Slurm's public headers, and the differences between its releases that C++ sees.
#pragma once

#include "request/select_quirks.hpp"
#include "slurm/compat/library.h"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>

namespace mortise::slurm {

constexpr bool release_at_least(int year, int month) {
    return SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0);
}

/// What precedes a GRES name in a request.
inline constexpr std::string_view gres_prefix = release_at_least(23, 11) ? "gres/" : "gres:";

/// Whether job_modify has a fourth argument, for a message to the user.
inline constexpr bool modify_has_message = release_at_least(23, 2);

/// Whether srun can bind tasks by a typed --gpus-per-task. Before, each task got no GPU at all.
inline constexpr bool binds_typed_gpus = release_at_least(23, 2);

inline constexpr SelectQuirks quirks{.can_keep_cores = release_at_least(24, 5),
                                     .task_gres_confines = release_at_least(24, 5),
                                     .stalls_ragged_tasks = release_at_least(24, 5),
                                     .overlooks_task_gres = release_at_least(26, 5),
                                     .keeps_richest_socket = !release_at_least(25, 11),
                                     .binding_spills = !release_at_least(24, 5)};

/// Whether slurmctld crashes on --spread-job with a GRES that is counted by the job or the task.
inline constexpr bool spreading_gres_crashes = release_at_least(24, 5) && !release_at_least(25, 5);

/// Whether SelectType is select/cons_tres unless it is set.
inline constexpr bool shares_nodes_by_default = release_at_least(23, 11);

/// Whether a command that fetches the configuration itself gets the files that it includes.
inline constexpr bool fetches_included_files = release_at_least(23, 2);

/// The bits of SelectTypeParameters, whose names have changed.
enum SelectBit : std::uint16_t {
    by_cpu = 1,
    by_socket = 2,
    by_core = 4,
    by_memory = 16,
    one_task_per_core = 256
};

/// Zero if the release has no such thing.
template <typename Node>
unsigned restricted_cores_of(const Node& node) {
    if constexpr (requires { node.res_cores_per_gpu; })
        return node.res_cores_per_gpu;
    else
        return 0;
}

/// Whether a job with a count for each task waits for ever unless its max_cpus is huge.
inline constexpr bool task_gres_needs_cpu_limit = release_at_least(25, 5);

/// The CgroupPlugin that leaves the machine's cgroups alone. Older releases have no "disabled",
/// but their cgroup/v1 does nothing until another plugin asks, whereas v2 at once calls systemd.
inline constexpr std::string_view inert_cgroup_plugin =
    release_at_least(24, 11) ? "disabled" : "cgroup/v1";

/// Drops a list of allowed node counts (--nodes=1,3,5), which would override the node range.
template <typename JobDescription, typename Free>
void clear_job_sizes(JobDescription& job, Free free_text) {
    if constexpr (requires { job.job_size_str; })
        free_text(job.job_size_str);
}

template <typename JobInfo>
std::uint32_t job_id_of(const JobInfo& job) {
    if constexpr (requires { job.step_id.job_id; })
        return job.step_id.job_id;
    else
        return job.job_id;
}

template <typename JobDescription>
void set_job_id(JobDescription& job, std::uint32_t id) {
    if constexpr (requires { job.step_id.job_id; })
        job.step_id.job_id = id;
    else
        job.job_id = id;
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
inline slurm_step_id_t whole_job(std::uint32_t id) {
    slurm_step_id_t step{};
    step.job_id = id;
    step.step_id = step.step_het_comp = NO_VAL;
    return step;
}

inline int complete_job(std::uint32_t id, std::uint32_t status) {
    slurm_step_id_t step = whole_job(id);
    return (slurm_complete_job)(&step, status);
}
#else
inline int complete_job(std::uint32_t id, std::uint32_t status) {
    return slurm_complete_job(id, status);
}
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
inline constexpr int too_many_jobs = ESLURM_MAX_JOB_COUNT;
inline constexpr auto free_settings = &slurm_free_conf;

/// What libslurm's other calls take to name a job.
inline slurm_step_id_t job_key(std::uint32_t id) {
    return whole_job(id);
}
#else
inline constexpr int too_many_jobs = ESLURM_ERROR_ON_DESC_TO_RECORD_COPY;
inline constexpr auto free_settings = &slurm_free_ctl_conf;

inline std::uint32_t job_key(std::uint32_t id) {
    return id;
}
#endif

// The brackets call the functions, and not the C macros that 26.05 has of those names.
inline int load_job(job_info_msg_t** reply, std::uint32_t id, std::uint16_t flags) {
    return (slurm_load_job)(reply, job_key(id), flags);
}

inline int write_script(std::FILE* file, std::uint32_t id) {
    return (slurm_job_batch_script)(file, job_key(id));
}

/// Makes a query for QOSes return deleted ones too.
inline void include_deleted(slurmdb_qos_cond_t& condition) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
    condition.flags |= QOS_COND_FLAG_WITH_DELETED;
#else
    condition.with_deleted = 1;
#endif
}

/// Spares slurmdbd a query for each association.
template <typename Condition>
void without_inherited_limits(Condition& condition) {
    if constexpr (requires { condition.without_parent_limits; })
        condition.without_parent_limits = 1;
#ifdef ASSOC_COND_FLAG_WOPL
    condition.flags |= ASSOC_COND_FLAG_WOPL;
#endif
}

inline void include_coordinators(slurmdb_account_cond_t& condition) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
    condition.flags = SLURMDB_ACCT_FLAG_WCOORD;
#else
    condition.with_coords = 1;
#endif
}

/// "Resources", "Priority".
inline const char* reason_of(const job_info_t& job) {
    return compat_job_reason_name(job.state_reason);
}

// The texts of a record that some release does not free with it. Null if this one lacks the field.
template <std::same_as<job_info_t> Job>
auto forgotten_texts(Job& job) {
    char** ports = nullptr;
    if constexpr (requires { job.resv_ports; })
        ports = &job.resv_ports;
    return std::array{&job.admin_comment, &job.cluster_features, &job.cronspec,
                      &job.prefer,        &job.system_comment,   ports};
}

template <std::same_as<node_info_t> Node>
auto forgotten_texts(Node& node) {
    char** parameters = nullptr;
    if constexpr (requires { node.parameters; })
        parameters = &node.parameters;
    return std::array{&node.bcast_address, &node.comment, &node.extra, parameters};
}

inline auto forgotten_texts(partition_info_t& queue) {
    return std::array{&queue.nodesets};
}

inline auto forgotten_texts(reserve_info_t& reservation) {
    return std::array{&reservation.groups};
}

struct Allocated {
    std::uint16_t cpus = 0;
    std::uint64_t memory = 0;
};

inline Allocated allocated_on(const node_info_t& node) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
    return {node.alloc_cpus, node.alloc_memory};
#else
    Allocated held;
    slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED,
                              &held.cpus);
    slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC, NODE_STATE_ALLOCATED,
                              &held.memory);
    return held;
#endif
}

} // namespace mortise::slurm
