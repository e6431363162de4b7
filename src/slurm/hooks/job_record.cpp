#include "slurm/hooks/job_record.hpp"

#include "os/task_queue.hpp"
#include "slurm/common/job_fields.hpp"
#include "slurm/hooks/associations.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
#include "slurm/hooks/job_desc_writer.hpp"
#include "slurm/hooks/job_rewrite.hpp"
#include "submit/task_layout.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"

namespace mortise::slurm {
namespace {

/// Takes back what blocks have set beyond the request's fields.
void lift_blocks(const Submitted& before, job_desc_msg_t& job) {
    const auto* blocks = std::get_if<BlockPlan>(&before.layout);
    if (blocks == nullptr)
        return;
    if (before.request->whole_nodes.empty())
        job.shared = NO_VAL16;
    if (!blocks->whole_nodes)
        job.task_dist = SLURM_DIST_CYCLIC;
}

/// Empty for a job without a script.
std::optional<std::string> script_variables(const Request& request, const job_desc_msg_t& job) {
    if (job.environment == nullptr)
        return std::nullopt;
    EnvironmentEdits edits = decode_edits(variable_of(job, layout_variable).value_or(""));
    edits.merge(sbatch_variables(request));
    return encode(edits);
}

/// All that a plan puts into a job's record.
struct Planned {
    std::shared_ptr<compat_size> size;
    std::string excluded_nodes;
    Submitted submitted;
    std::optional<std::string> layout; ///< overrides the script's `layout_variable`
};

/// Returns what the job had.
Planned exchange(void* record, Planned planned) {
    const std::string comment = text_of(fields_of(record).admin_comment);
    JobRecord stored = read_record(comment);
    std::swap(stored.submitted, planned.submitted);
    const std::string new_comment = with_record(comment, stored);
    std::string excluded = text_of(describe(record)->exc_nodes);
    compat_set_admin_comment(record, new_comment.c_str());
    compat_set_exclusions(record, planned.excluded_nodes.c_str());
    compat_swap_size(record, planned.size.get());
    char* layout = compat_swap_variable(record, layout_variable,
                                        planned.layout ? planned.layout->c_str() : nullptr);
    planned.layout = layout != nullptr ? std::optional(take_text(layout)) : std::nullopt;
    planned.excluded_nodes = std::move(excluded);
    return planned;
}

/// As text, for a comparison.
std::string submission_of(const void* record) {
    return with_record("", {read_record(text_of(fields_of(record).admin_comment)).submitted});
}

/// Slurm may put a job's in another order.
std::set<std::string> queues_in(std::string_view list) {
    const auto names = split(list, ",");
    return {names.begin(), names.end()};
}

struct Move {
    std::uint32_t job = 0;
    std::set<std::string> from;
    std::string submission; ///< of the new plan
    std::string excluded_nodes;
    Planned before;

    void settle() const {
        void* record = compat_lock_job(job);
        const std::shared_ptr<void> lock(nullptr, [](void*) { compat_unlock_job(); });
        if (record == nullptr || !fields_of(record).waits || submission_of(record) != submission)
            return; // a later update has overtaken it
        if (queues_in(fields_of(record).partitions) != from) {
            compat_set_exclusions(record, excluded_nodes.c_str());
            return;
        }
        exchange(record, before);
        compat_retry_job(record);
    }
};

/// Never destroyed: its thread may be waiting for slurmctld's locks while that exits.
TaskQueue& moves() {
    static auto* const queue = new TaskQueue;
    return *queue;
}

} // namespace

compat_job fields_of(const void* record) {
    compat_job job{};
    if (!compat_read_job(record, &job))
        throw Error("the job cannot be read, as Mortise was built for another slurmctld: ask an "
                    "administrator to build it with the source of this one");
    return job;
}

bool fixes_priority(const job_desc_msg_t& job) {
    return given(job.priority) > 0;
}

void note_priority(const job_desc_msg_t& changes, void* record, std::uint32_t caller) {
    const std::string comment = text_of(fields_of(record).admin_comment);
    JobRecord stored = read_record(comment);
    if (!is_operator(caller) || stored.has_fixed_priority == fixes_priority(changes))
        return;
    stored.has_fixed_priority = fixes_priority(changes);
    compat_set_admin_comment(record, with_record(comment, stored).c_str());
}

Description describe(const void* record) {
    return {compat_describe_job(record), compat_free_description};
}

StoredJob read_job_record(const void* record) {
    const compat_job job = fields_of(record);
    return {.queues = text_of(job.partitions),
            .admin_comment = text_of(job.admin_comment),
            .waits = job.waits,
            .request = job.waits ? read_request(*describe(record)) : Request{}};
}

bool may_update(const void* record, std::uint32_t caller) {
    const compat_job job = fields_of(record);
    return caller == job.owner || compat_is_operator(caller) ||
           compat_is_coordinator(caller, job.account);
}

Description describe_replanned(const void* record, const Replan& replan) {
    Description job = describe(record);
    lift_blocks(read_record(text_of(fields_of(record).admin_comment)).submitted, *job);
    write_request(replan.request, *job);
    apply_plan(replan.plan, *job);
    set_text(job->exc_nodes, replan.excluded_nodes);
    return job;
}

void give_plan(void* record, const Replan& replan, job_desc_msg_t& described) {
    if (!compat_are_nodes(replan.request.excluded_nodes.c_str()))
        throw Error("Slurm lacks a node of {}: see sinfo", quote(replan.request.excluded_nodes));
    compat_size* size = compat_make_size(record, &described);
    if (size == nullptr)
        throw Error(
            "Slurm rejects those devices, or their counts beside the job's nodes and tasks");
    std::string closed = replan.excluded_nodes;
    add_hosts(closed, replan.nodes_left);
    Planned before = exchange(record, {{size, compat_free_size},
                                       closed,
                                       replan.submitted,
                                       script_variables(replan.request, described)});

    const compat_job job = fields_of(record);
    if (queues_in(job.partitions) == queues_in(replan.request.queues))
        return;
    moves().post([move = Move{job.id, queues_in(job.partitions), submission_of(record),
                              replan.excluded_nodes, std::move(before)}] { move.settle(); });
}

} // namespace mortise::slurm
