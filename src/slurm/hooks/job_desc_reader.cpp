#include "slurm/hooks/job_desc_reader.hpp"

#include "blocks/block_plan.hpp"
#include "request/node_demand.hpp"
#include "slurm/common/job_fields.hpp"

#include <algorithm>
#include <span>

namespace mortise::slurm {
namespace {

std::optional<std::string> lookup(char** variables, std::uint32_t size, std::string_view name) {
    for (const char* entry : std::span(variables, variables != nullptr ? size : 0)) {
        const std::string_view variable = entry != nullptr ? entry : "";
        if (variable.starts_with(name) && variable.substr(name.size()).starts_with('='))
            return std::string(variable.substr(name.size() + 1));
    }
    return std::nullopt;
}

bool lists_tasks(const job_desc_msg_t& job) {
    return job.task_dist != NO_VAL &&
           (job.task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_ARBITRARY;
}

std::string whole_node_option(const job_desc_msg_t& job) {
    if (job.shared == JOB_SHARED_NONE)
        return "--exclusive";
    if (job.core_spec != NO_VAL16)
        return "--core-spec";
    if (given(job.reboot) > 0)
        return "--reboot";
    if (lists_tasks(job))
        return "--distribution=arbitrary";
    // Only the first component has an environment in which its layout could be restored.
    if (job.het_job_offset != NO_VAL)
        return "a component of a heterogeneous job";
    return "";
}

} // namespace

Request read_routing(const job_desc_msg_t& job) {
    const auto blocks = spank_variable_of(job, blocks_option);
    const auto image = spank_variable_of(job, image_variable);
    return {.queues = text_of(job.partition),
            .blocks = blocks ? parse_blocks(*blocks) : 0,
            .image = image ? std::optional(decode_image_request(*image)) : std::nullopt};
}

Request read_request(const job_desc_msg_t& job) {
    Request request = read_routing(job);
    request.whole_nodes = whole_node_option(job);
    request.min_nodes = given(job.min_nodes);
    request.overcommit = given(job.overcommit) > 0;
    request.lists_tasks = lists_tasks(job);
    request.enforces_binding = (job.bitflags & GRES_ENFORCE_BIND) != 0;
    request.disables_binding = (job.bitflags & GRES_DISABLE_BIND) != 0;
    read_request_fields(job, request);
    request.bare_cpus = unexplained_cpus(request, given(job.min_cpus));
    // Given both, Slurm goes by the count for each task, and later releases of srun do give both.
    std::erase_if(request.gres_per_job, [&](const Gres& total) {
        return request.tasks > 0 &&
               std::ranges::any_of(request.gres_per_task,
                                   [&](const Gres& each) { return each.is_like(total); });
    });
    return request;
}

std::optional<std::string> variable_of(const job_desc_msg_t& job, std::string_view name) {
    return lookup(job.environment, job.env_size, name);
}

std::optional<std::string> spank_variable_of(const job_desc_msg_t& job, std::string_view name) {
    return lookup(job.spank_job_env, job.spank_job_env_size, name);
}

} // namespace mortise::slurm
