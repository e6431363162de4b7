#include "slurm/hooks/job_changes.hpp"

#include "slurm/common/job_fields.hpp"
#include "slurm/hooks/job_desc_reader.hpp"

namespace mortise::slurm {
namespace {

/// Starts the message's submit_line, which no update applies. To forge it only asks for an edit.
constexpr std::string_view taken_mark = "mortise:";

/// Each field that a plan may set, with the request's member that it fills.
void for_each_planned(auto& changes, auto visit) {
    visit(changes.min_nodes, &Request::min_nodes);
    visit(changes.max_nodes, &Request::max_nodes);
    visit(changes.min_cpus, &Request::bare_cpus);
    visit(changes.max_cpus, &Request::bare_cpus);
    visit(changes.num_tasks, &Request::tasks);
    visit(changes.cpus_per_task, &Request::cpus_per_task);
    visit(changes.pn_min_cpus, &Request::min_cpus_per_node);
    visit(changes.ntasks_per_node, &Request::tasks_per_node);
    visit(changes.ntasks_per_socket, &Request::tasks_per_socket);
    visit(changes.ntasks_per_core, &Request::tasks_per_core);
    visit(changes.ntasks_per_tres, &Request::tasks_per_gpu);
    visit(changes.sockets_per_node, &Request::sockets_per_node);
    visit(changes.cores_per_socket, &Request::cores_per_socket);
    visit(changes.threads_per_core, &Request::threads_per_core);
    visit(changes.pn_min_memory, &Request::memory_per_node);
    visit(changes.exc_nodes, &Request::excluded_nodes);
    visit(changes.tres_per_job, &Request::gres_per_job);
    visit(changes.tres_per_node, &Request::gres_per_node);
    visit(changes.tres_per_socket, &Request::gres_per_socket);
    visit(changes.tres_per_task, &Request::gres_per_task);
    visit(changes.cpus_per_tres, &Request::cpus_per_gpu);
    visit(changes.mem_per_tres, &Request::memory_per_gpu);
}

template <typename Field>
constexpr Field unchanged = [] {
    if constexpr (std::is_pointer_v<Field>)
        return nullptr;
    else
        return std::numeric_limits<Field>::max() - 1;
}();

RequestEdit read_edit(const job_desc_msg_t& changes) {
    Request values = read_request(changes);
    values.bare_cpus = given(changes.min_cpus);
    RequestEdit edit;
    const auto take = [&]<typename Field>(Field field, auto member) {
        if (field != unchanged<Field>)
            edit.set(member, values.*member);
    };
    for_each_planned(changes, take);
    take(changes.partition, &Request::queues);
    take(changes.req_nodes, &Request::required_nodes);
    take(changes.features, &Request::constraint);
    take(changes.prefer, &Request::preference);
    take(changes.reservation, &Request::has_reserved_cores); // to no: Slurm may yet refuse the move
    if (edit.names(&Request::memory_per_node, &Request::memory_per_gpu))
        edit.set(&Request::memory_per_node, values.memory_per_node)
            .set(&Request::memory_per_cpu, values.memory_per_cpu)
            .set(&Request::memory_per_gpu, values.memory_per_gpu)
            .set(&Request::all_memory, values.all_memory);
    if (const std::string text = text_of(changes.tres_per_task);
        text.starts_with("cpu") && values.gres_per_task.empty()) // it repeats CPUsPerTask
        std::erase(edit.named, name_of_field(request_fields, &Request::gres_per_task));
    return edit;
}

} // namespace

Update read_update(const job_desc_msg_t& changes) {
    Update update{read_edit(changes)};
    if (has_taken_over(changes)) {
        const RequestEdit taken = decode_edit(changes.submit_line + taken_mark.size());
        update.values = taken.applied_to(update.values);
        for (const std::string& name : taken.named)
            if (std::ranges::count(update.named, name) == 0)
                update.named.push_back(name);
    }
    update.changes_sharing = changes.shared != NO_VAL16 || changes.core_spec != NO_VAL16 ||
                             (changes.bitflags & (GRES_ENFORCE_BIND | GRES_DISABLE_BIND)) != 0;
    return update;
}

void take_over(const Update& update, job_desc_msg_t& changes) {
    RequestEdit taken{update.values};
    for_each_planned(changes, [&]<typename Field>(Field& field, auto member) {
        if (update.names(member))
            taken.set(member, update.values.*member);
        if constexpr (std::is_pointer_v<Field>)
            free_text(field);
        field = unchanged<Field>;
    });
    if (taken.names(&Request::memory_per_node))
        taken.set(&Request::memory_per_cpu, update.values.memory_per_cpu)
            .set(&Request::all_memory, update.values.all_memory);
    clear_job_sizes(changes, free_text);
    if (!taken.named.empty())
        set_text(changes.submit_line, std::string(taken_mark) + encode(taken));
}

bool has_taken_over(const job_desc_msg_t& changes) {
    return text_of(changes.submit_line).starts_with(taken_mark);
}

void clear_preference(job_desc_msg_t& changes) {
    free_text(changes.prefer);
    changes.prefer = compat_copy_text(""); // whereas none would leave the job's
}

} // namespace mortise::slurm
