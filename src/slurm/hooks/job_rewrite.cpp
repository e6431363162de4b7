#include "slurm/hooks/job_rewrite.hpp"

#include "fpga/placement/node_feature.hpp"
#include "slurm/common/job_fields.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
#include "slurm/hooks/job_desc_writer.hpp"
#include "submit/task_layout.hpp"
#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurm {
namespace {

void apply_tasks(const BlockPlan& plan, job_desc_msg_t& job) {
    const auto nodes = static_cast<std::uint32_t>(plan.nodes);
    const auto tasks_per_node = static_cast<std::uint16_t>(plan.blocks * plan.tasks_per_block);
    job.min_nodes = job.max_nodes = nodes;
    clear_job_sizes(job, free_text);
    job.ntasks_per_socket = static_cast<std::uint16_t>(plan.tasks_per_block);
    job.ntasks_per_node = job.pn_min_cpus = tasks_per_node;
    job.num_tasks = job.min_cpus = nodes * tasks_per_node;
    job.ntasks_per_core = plan.one_task_per_core ? 1 : NO_VAL16;
    if (plan.tasks_per_core > 0)
        job.ntasks_per_core = static_cast<std::uint16_t>(plan.tasks_per_core);
    if (plan.one_thread_per_core)
        job.threads_per_core = 1;
    job.cpus_per_task = 1;
    job.bitflags |= JOB_NTASKS_SET | JOB_CPUS_SET;
    job.task_dist = SLURM_DIST_BLOCK_CYCLIC;

    job.max_cpus = NO_VAL;
    job.overcommit = NO_VAL8;
    job.plane_size = job.ntasks_per_tres = job.ntasks_per_board = NO_VAL16;
    job.sockets_per_node = job.cores_per_socket = NO_VAL16;
    if (plan.cores_per_block > 0)
        job.cores_per_socket = static_cast<std::uint16_t>(plan.cores_per_block);
    job.boards_per_node = job.sockets_per_board = NO_VAL16;
}

/// salloc and srun keep the layout themselves; only a script gets its own from the controller.
void restore_layout(const Request& request, std::uint64_t nodes, job_desc_msg_t& job) {
    if (job.environment != nullptr)
        add_variable(job, layout_variable,
                     encode(script_layout(request, nodes, [&](const std::string& name) {
                         return variable_of(job, name);
                     })));
}

void add_gres(char*& field, const std::vector<Gres>& list) {
    const std::string before = text_of(field);
    if (!list.empty())
        set_text(field, before + (before.empty() ? "" : ",") + format_gres(list, gres_prefix));
}

/// Later releases copy the job's figure into this list if it has one, and srun takes it from there.
void hide_cpus_per_task(job_desc_msg_t& job) {
    const std::string before = text_of(job.tres_per_task);
    std::vector<std::string_view> items = split(before, ",");
    std::erase_if(items, [](std::string_view item) { return item.starts_with("cpu"); });
    set_text(job.tres_per_task, joined(items, ","));
}

void apply_devices(const BlockPlan& plan, job_desc_msg_t& job) {
    set_text(job.tres_per_node, format_gres(plan.gres_per_node, gres_prefix));
    set_text(job.tres_per_socket, format_gres(plan.gres_per_socket, gres_prefix));
    set_text(job.tres_per_job, format_gres(plan.gres_per_job, gres_prefix));
    free_text(job.tres_per_task);
    free_text(job.cpus_per_tres);
    if (!plan.gres_per_socket.empty())
        job.sockets_per_node = static_cast<std::uint16_t>(plan.blocks);
    job.bitflags &= ~(GRES_ENFORCE_BIND | GRES_DISABLE_BIND);
    if (plan.enforce_binding)
        job.bitflags |= GRES_ENFORCE_BIND;
}

void apply_blocks(const BlockPlan& plan, const Request& request, job_desc_msg_t& job) {
    if (!plan.can_meet_preference)
        free_text(job.prefer);
    if (plan.whole_nodes) {
        job.shared = JOB_SHARED_NONE;
        if (job.pn_min_memory == NO_VAL64 && job.mem_per_tres == nullptr)
            job.pn_min_memory = 0;
        return;
    }
    apply_tasks(plan, job);
    apply_devices(plan, job);
    job.pn_min_memory = plan.memory.value_or(NO_VAL64);
    if (plan.memory)
        free_text(job.mem_per_tres);
    restore_layout(request, plan.nodes, job);
}

/// Slurm would look for the defaults anew in each queue and at each attempt, and the job's counters
/// would not follow.
void spell_out(const Request& completed, job_desc_msg_t& job) {
    if (completed.cpus_per_task > given(job.cpus_per_task)) {
        job.cpus_per_task = short_count(completed.cpus_per_task);
        job.min_cpus = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
            times(completed.tasks, job.cpus_per_task), given(job.min_cpus), NO_VAL - 1));
        hide_cpus_per_task(job);
    }
    job.pn_min_cpus =
        short_count(std::max(or_one(completed.min_cpus_per_node), completed.cpus_per_task));
    if (completed.tasks_per_core > 0)
        job.ntasks_per_core = short_count(completed.tasks_per_core);
    set_per_gpu(job.cpus_per_tres, completed.cpus_per_gpu);
    set_per_gpu(job.mem_per_tres, completed.memory_per_gpu);
    if (completed.memory_per_node + completed.memory_per_cpu > 0)
        job.pn_min_memory = completed.memory_per_cpu > 0 ? completed.memory_per_cpu | MEM_PER_CPU
                                                         : completed.memory_per_node;
}

void apply_keep(const KeepPlan& plan, const Request& request, job_desc_msg_t& job) {
    spell_out(request, job);
    if (request.bare_cpus > 0)
        job.num_tasks = static_cast<std::uint32_t>(with_all_tasks(request).tasks);
    if (request.overcommit && given(job.min_cpus) > 0)
        job.min_cpus = static_cast<std::uint32_t>(std::min<std::uint64_t>(
            job.min_cpus, or_one(request.min_nodes) *
                              std::max(or_one(request.cpus_per_task), request.min_cpus_per_node)));
    if (plan.memory_per_cpu > 0)
        job.pn_min_memory = plan.memory_per_cpu | MEM_PER_CPU;
    if (plan.nodes > 0) {
        job.min_nodes = job.max_nodes = static_cast<std::uint32_t>(plan.nodes);
        clear_job_sizes(job, free_text);
    }
    if (plan.tasks > 0) {
        job.num_tasks = static_cast<std::uint32_t>(plan.tasks);
        job.ntasks_per_tres = NO_VAL16;
        job.bitflags |= JOB_NTASKS_SET;
    }
    if (plan.cpus_per_task > 0) {
        job.cpus_per_task = static_cast<std::uint16_t>(plan.cpus_per_task);
        hide_cpus_per_task(job);
    }
    if (plan.hides_tasks) {
        job.num_tasks = job.min_nodes;
        job.ntasks_per_node = NO_VAL16;
        restore_layout(with_all_tasks(request), plan.nodes, job);
    } else if (plan.tasks_per_node > 0) {
        job.ntasks_per_node = static_cast<std::uint16_t>(plan.tasks_per_node);
        if (job.environment != nullptr) // or the script's srun would take it for the user's wish
            add_variable(job, layout_variable, encode({{"SLURM_NTASKS_PER_NODE", std::nullopt}}));
    }
    if (plan.replaces_gres) {
        for (char** field :
             {&job.tres_per_job, &job.tres_per_node, &job.tres_per_task, &job.cpus_per_tres})
            free_text(*field);
        job.ntasks_per_tres = job.ntasks_per_core = NO_VAL16;
        job.pn_min_cpus = job.cpus_per_task;
        job.min_cpus = job.min_nodes * job.cpus_per_task;
        job.bitflags |= JOB_NTASKS_SET | JOB_CPUS_SET;
    }
    add_gres(job.tres_per_job, plan.gres_per_job);
    add_gres(job.tres_per_node, plan.gres_per_node);
    add_gres(job.tres_per_task, plan.gres_per_task);
    if (task_gres_needs_cpu_limit && !plan.gres_per_task.empty())
        job.max_cpus = NO_VAL - 1;
    if (spreading_gres_crashes && (job.tres_per_job != nullptr || job.tres_per_task != nullptr))
        job.bitflags &= ~std::uint64_t{SPREAD_JOB};
}

void apply_near(const NearPlan& plan, const Request& request, job_desc_msg_t& job) {
    job.bitflags |= GRES_ENFORCE_BIND;
    if (plan.nodes > 0 && given(job.ntasks_per_node) == 0) {
        job.min_nodes = job.max_nodes = static_cast<std::uint32_t>(plan.nodes);
        job.ntasks_per_node = short_count(plan.tasks_per_node);
        restore_layout(request, plan.nodes, job);
    }
    if (plan.cores_on_socket > given(job.cores_per_socket))
        job.cores_per_socket = short_count(plan.cores_on_socket);
}

} // namespace

void prefer_nodes(job_desc_msg_t& job, const std::vector<std::string>& nodes) {
    std::vector<std::string> features(nodes.size());
    std::ranges::transform(nodes, features.begin(), feature_of_node);
    // While a preference can be met, it takes the place of the constraint, so it repeats that.
    // Slurm reads from left to right, which makes this "(a|b) and the constraint".
    if (!nodes.empty())
        set_text(job.prefer,
                 fmt::format("{}{}{}", fmt::join(features, "|"), job.features != nullptr ? "&" : "",
                             text_of(job.features)));
}

bool accepts_preference(const job_desc_msg_t& job) {
    // Components that prefer the same node never start.
    return job.het_job_offset == NO_VAL && job.prefer == nullptr && job.req_nodes == nullptr &&
           given(job.min_nodes) <= 1 &&
           text_of(job.features).find_first_of("|()[]*") == std::string::npos;
}

void exclude_nodes(job_desc_msg_t& job, const std::string& nodes) {
    std::string all = text_of(job.exc_nodes);
    add_hosts(all, nodes);
    if (!nodes.empty())
        set_text(job.exc_nodes, all);
}

void apply_plan(const Plan& plan, job_desc_msg_t& job) {
    exclude_nodes(job, plan.excluded_nodes);
    if (const auto* blocks = std::get_if<BlockPlan>(&plan.layout))
        apply_blocks(*blocks, plan.completed, job);
    if (const auto* keep = std::get_if<KeepPlan>(&plan.layout))
        apply_keep(*keep, plan.completed, job);
    if (plan.near)
        apply_near(*plan.near, with_all_tasks(plan.completed), job);
}

void store_record(const JobRecord& record, job_desc_msg_t& job) {
    set_text(job.admin_comment, with_record(text_of(job.admin_comment), record));
}

void keep_submission(const JobRecord& record, job_desc_msg_t& changes) {
    const std::string comment = keeping_submission(changes.admin_comment, record);
    if (!comment.empty()) // or the change would be none
        set_text(changes.admin_comment, comment);
}

void set_site_factor(job_desc_msg_t& job, std::int64_t factor) {
    job.site_factor = static_cast<std::uint32_t>(NICE_OFFSET + factor);
}

} // namespace mortise::slurm
