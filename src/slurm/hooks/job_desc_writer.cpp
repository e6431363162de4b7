#include "slurm/hooks/job_desc_writer.hpp"

#include "request/node_demand.hpp"
#include "slurm/common/job_fields.hpp"
#include "submit/task_layout.hpp"

namespace mortise::slurm {
namespace {

/// The reverse of `given`.
template <typename Count>
void give(Count& field, std::uint64_t count) {
    constexpr Count not_given = std::numeric_limits<Count>::max() - 1;
    field =
        count == 0 ? not_given : static_cast<Count>(std::min<std::uint64_t>(count, not_given - 1));
}

void write_tasks(const Request& request, job_desc_msg_t& job) {
    give(job.num_tasks, request.tasks);
    give(job.ntasks_per_node, request.tasks_per_node);
    give(job.ntasks_per_socket, request.tasks_per_socket);
    give(job.ntasks_per_core, request.tasks_per_core);
    give(job.ntasks_per_tres, request.tasks_per_gpu);
    give(job.cpus_per_task, request.cpus_per_task);
    give(job.pn_min_cpus, request.min_cpus_per_node);
    give(job.min_cpus, std::max(request.bare_cpus, implied_cpus(request)));
    job.max_cpus = NO_VAL;
    job.overcommit = request.overcommit ? 1 : NO_VAL8;
    job.bitflags &= ~std::uint64_t{JOB_NTASKS_SET | JOB_CPUS_SET};
    job.bitflags |=
        (request.tasks > 0 ? JOB_NTASKS_SET : 0) | (request.cpus_per_task > 0 ? JOB_CPUS_SET : 0);
}

} // namespace

void write_request(const Request& request, job_desc_msg_t& job) {
    set_text(job.partition, request.queues);
    set_text(job.req_nodes, request.required_nodes);
    set_text(job.exc_nodes, request.excluded_nodes);
    set_text(job.features, request.constraint);
    set_text(job.prefer, request.preference);
    give(job.min_nodes, request.min_nodes);
    give(job.max_nodes, request.max_nodes);
    give(job.sockets_per_node, request.sockets_per_node);
    give(job.cores_per_socket, request.cores_per_socket);
    give(job.threads_per_core, request.threads_per_core);
    write_tasks(request, job);
    for (const auto& [name, value] : sbatch_variables(request))
        if (value && job.environment != nullptr)
            add_variable(job, name, *value);

    give(job.pn_min_memory, request.memory_per_node);
    if (request.memory_per_cpu > 0)
        job.pn_min_memory = request.memory_per_cpu | MEM_PER_CPU;
    if (request.all_memory)
        job.pn_min_memory = 0;

    set_text(job.tres_per_job, format_gres(request.gres_per_job, gres_prefix));
    set_text(job.tres_per_node, format_gres(request.gres_per_node, gres_prefix));
    set_text(job.tres_per_socket, format_gres(request.gres_per_socket, gres_prefix));
    set_text(job.tres_per_task, format_gres(request.gres_per_task, gres_prefix));
    job.bitflags &= ~std::uint64_t{GRES_ENFORCE_BIND | GRES_DISABLE_BIND};
    job.bitflags |= (request.enforces_binding ? GRES_ENFORCE_BIND : 0) |
                    (request.disables_binding ? GRES_DISABLE_BIND : 0);
    free_text(job.cpus_per_tres);
    free_text(job.mem_per_tres);
    set_per_gpu(job.cpus_per_tres, request.cpus_per_gpu);
    set_per_gpu(job.mem_per_tres, request.memory_per_gpu);
}

void add_variable(job_desc_msg_t& job, const std::string& name, const std::string& value) {
    job.environment = static_cast<char**>(
        compat_resize(static_cast<void*>(job.environment), job.env_size + 2, sizeof(char*)));
    job.environment[job.env_size++] = compat_copy_text((name + "=" + value).c_str());
}

void set_per_gpu(char*& field, std::uint64_t figure) {
    if (figure > 0)
        set_text(field, format_gres({{"gpu", "", figure}}, gres_prefix));
}

std::uint16_t short_count(std::uint64_t count) {
    return static_cast<std::uint16_t>(std::min<std::uint64_t>(count, NO_VAL16 - 1));
}

} // namespace mortise::slurm
