// The fields that a job has both as it is submitted and as slurmctld lists it.
#pragma once

#include "budget/pricing/max_cost.hpp"
#include "request/queue_settings.hpp"
#include "slurm/compat/private_api.hpp"
#include "util/error.hpp"

#include <algorithm>
#include <limits>

namespace mortise::slurm {

/// How --blocks appears among a job's SPANK variables.
inline constexpr std::string_view blocks_option = "_SLURM_SPANK_OPTION_mortise_blocks";

/// Slurm's two highest values mean "not given" and "no limit".
template <typename Count>
std::uint64_t given(Count count) {
    return count >= std::numeric_limits<Count>::max() - 1 ? 0 : count;
}

/// A time limit as a PricedJob has it.
inline std::uint64_t minutes_of(std::uint32_t limit) {
    return limit == NO_VAL ? 0 : std::clamp<std::uint64_t>(limit, 1, longest_limit.count());
}

template <typename Job>
std::optional<std::uint32_t> index_in_array(const Job& job) {
    return job.array_job_id != 0 && job.array_task_id != NO_VAL ? std::optional(job.array_task_id)
                                                                : std::nullopt;
}

inline MemoryAmount memory_amount(std::uint64_t figure) {
    const Mebibytes size = figure & ~MEM_PER_CPU;
    return {size, size > 0 && (figure & MEM_PER_CPU) != 0};
}

/// The figure in --cpus-per-gpu or --mem-per-gpu: "gres:gpu:4", or "gpu:4" from a default.
inline std::uint64_t per_gpu(const char* field) {
    const std::string text = text_of(field);
    const std::vector<Gres> list = parse_gres(text.starts_with("gpu") ? "gres:" + text : text);
    return list.empty() ? 0 : list.front().count;
}

template <typename Job>
std::string option_that_shuts_out(const Job& job, const Request& request) {
    if (job.shared == JOB_SHARED_NONE || job.shared == JOB_SHARED_USER ||
        job.shared == JOB_SHARED_MCS)
        return "--exclusive";
    if (job.core_spec != NO_VAL16)
        return "--core-spec";
    return request.all_memory ? "--mem=0" : "";
}

template <typename Job>
void read_request_fields(const Job& job, Request& request) {
    request.max_nodes = given(job.max_nodes);
    request.required_nodes = text_of(job.req_nodes);
    request.excluded_nodes = text_of(job.exc_nodes);
    request.constraint = text_of(job.features);
    request.preference = text_of(job.prefer);
    request.sockets_per_node = given(job.sockets_per_node);
    request.cores_per_socket = given(job.cores_per_socket);
    request.threads_per_core = given(job.threads_per_core);

    request.tasks = given(job.num_tasks);
    request.tasks_per_node = given(job.ntasks_per_node);
    request.tasks_per_socket = given(job.ntasks_per_socket);
    request.tasks_per_core = given(job.ntasks_per_core);
    request.tasks_per_gpu = given(job.ntasks_per_tres);
    request.cpus_per_task = given(job.cpus_per_task);
    request.cpus_per_gpu = per_gpu(job.cpus_per_tres);
    request.min_cpus_per_node = given(job.pn_min_cpus);

    request.memory_per_gpu = per_gpu(job.mem_per_tres);
    if (job.pn_min_memory != NO_VAL64) {
        const Mebibytes size = job.pn_min_memory & ~MEM_PER_CPU;
        // Once it has tried to place a job with memory for each GPU, Slurm lists none for the node.
        request.all_memory = size == 0 && request.memory_per_gpu == 0;
        ((job.pn_min_memory & MEM_PER_CPU) != 0 ? request.memory_per_cpu
                                                : request.memory_per_node) = size;
    }
    request.shuts_out = option_that_shuts_out(job, request);

    request.gres_per_job = parse_gres(text_of(job.tres_per_job));
    request.gres_per_node = parse_gres(text_of(job.tres_per_node));
    request.gres_per_socket = parse_gres(text_of(job.tres_per_socket));
    request.gres_per_task = parse_gres(text_of(job.tres_per_task));
}

} // namespace mortise::slurm
