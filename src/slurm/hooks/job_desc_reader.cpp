#include "slurm/hooks/job_desc_reader.hpp"

#include "blocks/block_plan.hpp"
#include "slurm/common/job_fields.hpp"
#include "util/arithmetic.hpp"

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

std::uint64_t bare_cpus_of(const job_desc_msg_t& job, const Request& request) {
    const std::uint64_t nodes = or_one(request.min_nodes);
    const std::uint64_t each = or_one(request.cpus_per_task);
    const std::uint64_t gpus = std::max(devices_in(request.gres_per_job, "gpu"),
                                        times(nodes, devices_in(request.gres_per_node, "gpu")));
    const std::uint64_t explained =
        std::max({request.tasks * each, nodes * or_one(request.tasks_per_node) * each,
                  nodes * request.min_cpus_per_node, times(gpus, request.cpus_per_gpu)});
    return given(job.min_cpus) > explained ? job.min_cpus : 0;
}

} // namespace

Request read_routing(const job_desc_msg_t& job) {
    const auto blocks = lookup(job.spank_job_env, job.spank_job_env_size, blocks_option);
    const auto image = lookup(job.spank_job_env, job.spank_job_env_size, image_variable);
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
    read_request_fields(job, request);
    request.bare_cpus = bare_cpus_of(job, request);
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

Update read_update(const job_desc_msg_t& changes) {
    const auto differ = [](auto unset, std::initializer_list<decltype(unset)> fields) {
        return std::ranges::any_of(fields, [&](auto field) { return field != unset; });
    };
    Update update;
    update.resizes =
        differ(std::uint32_t{NO_VAL}, {changes.min_nodes, changes.max_nodes, changes.min_cpus,
                                       changes.max_cpus, changes.num_tasks}) ||
        differ(std::uint16_t{NO_VAL16},
               {changes.cpus_per_task, changes.pn_min_cpus, changes.ntasks_per_node,
                changes.ntasks_per_socket, changes.ntasks_per_core, changes.ntasks_per_tres,
                changes.sockets_per_node, changes.cores_per_socket, changes.threads_per_core,
                changes.core_spec, changes.shared}) ||
        differ(static_cast<char*>(nullptr),
               {changes.tres_per_job, changes.tres_per_node, changes.tres_per_socket,
                changes.tres_per_task, changes.cpus_per_tres, changes.mem_per_tres}) ||
        (changes.bitflags & (GRES_ENFORCE_BIND | GRES_DISABLE_BIND)) != 0;
    update.changes_preference = changes.prefer != nullptr;
    update.has_other_changes =
        differ(std::uint32_t{NO_VAL},
               {changes.time_limit, changes.time_min, changes.priority, changes.nice}) ||
        differ(std::time_t{0}, {changes.end_time, changes.deadline}) ||
        differ(static_cast<char*>(nullptr), {changes.clusters, changes.cluster_features}) ||
        changes.contiguous != NO_VAL16 ||
        (changes.features != nullptr &&
         (changes.pn_min_memory != NO_VAL64 || changes.partition != nullptr));
    const auto if_named = [](const char* text) {
        return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
    };
    update.queues = if_named(changes.partition);
    update.required_nodes = if_named(changes.req_nodes);
    update.excluded_nodes = if_named(changes.exc_nodes);
    update.constraint = if_named(changes.features);
    if (changes.pn_min_memory != NO_VAL64)
        update.memory = memory_amount(changes.pn_min_memory);
    return update;
}

} // namespace mortise::slurm
