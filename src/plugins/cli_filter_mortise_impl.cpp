// The back of cli_filter/mortise: the size of a step, and the tasks that salloc reports.
#include "near/task_cores.hpp"
#include "plugins/backs.hpp"
#include "plugins/plugin.hpp"
#include "site/site_file.hpp"
#include "slurm/client/job_list.hpp"
#include "slurm/hooks/client_options.hpp"
#include "status/job_layout.hpp"
#include "submit/record.hpp"
#include "submit/task_layout.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <pthread.h>

#include <algorithm>

using namespace mortise;

namespace {

std::string variable(const char* name) {
    return slurm::text_of(std::getenv(name));
}

/// The first number of "2" or "2-4"; zero if there is none.
std::uint64_t count_in(std::string_view text) {
    return parse_count(text.substr(0, text.find('-'))).value_or(0);
}

/// A step that inherits its job's memory would take all of it and make the next step wait, or,
/// by the CPU, want more than the job has. Without a figure, steps share the job's memory.
void drop_inherited_memory(const slurm::ClientOptions& options) {
    for (const auto& [option, name] :
         {std::pair("mem", "SLURM_MEM_PER_NODE"), std::pair("mem-per-cpu", "SLURM_MEM_PER_CPU")}) {
        const std::string size = options.get(option);
        if (size.empty() || size.starts_with('0'))
            continue;
        if ((parse_count(size) ? count_in(size) : parse_size(size)) == count_in(variable(name)))
            options.reset(option);
    }
}

/// Such a step takes only its own CPUs' memory, and so as many run at once as under stock Slurm.
bool stays_within_cpus_asked(const slurm::ClientOptions& options) {
    const auto cpus = [](const std::string& tasks, const std::string& each) {
        return times(or_one(count_in(tasks)), or_one(count_in(each)));
    };
    return (options.has("exact") || options.has("exclusive") || options.has("cpus-per-task")) &&
           options.has("ntasks") && !variable("SLURM_MEM_PER_CPU").empty() &&
           cpus(options.get("ntasks"), options.get("cpus-per-task")) <=
               cpus(variable("SLURM_NTASKS"), variable("SLURM_CPUS_PER_TASK"));
}

void bind_typed_gpus(const slurm::ClientOptions& options) {
    const std::string gpus = options.get("gpus-per-task");
    if (const auto colon = gpus.rfind(':'); colon != std::string::npos && !options.has("gpu-bind"))
        options.set("gpu-bind", "per_task:" + gpus.substr(colon + 1));
}

bool counts_tasks(const slurm::ClientOptions& options) {
    constexpr std::array settle_tasks{"ntasks",          "ntasks-per-node", "ntasks-per-socket",
                                      "ntasks-per-core", "ntasks-per-gpu",  "ntasks-per-tres",
                                      "multi-prog"};
    return std::ranges::any_of(settle_tasks, [&](const char* name) { return options.has(name); });
}

/// Later releases leave this division to the controller, whose count is then that of the blocks.
void count_tasks_by_gpus(const slurm::ClientOptions& options) {
    const auto gpus_in = [&](const char* option) {
        const std::string text = options.get(option);
        return count_in(text.substr(text.rfind(':') + 1));
    };
    if (const std::uint64_t each = gpus_in("gpus-per-task"); each > 0 && gpus_in("gpus") >= each)
        options.set("ntasks", std::to_string(gpus_in("gpus") / each));
}

bool leaves_tasks_open(const slurm::ClientOptions& options, bool in_job) {
    return options.has("cpus-per-task") && !counts_tasks(options) &&
           !(options.has("gpus") && options.has("gpus-per-task")) &&
           !options.get("distribution").starts_with("arbitrary") &&
           variable("SLURM_HOSTFILE").empty() && (in_job || !options.has("exclusive"));
}

void settle_tasks(const slurm::ClientOptions& options, const ShapeIndex& site, bool in_job) {
    Request request{.queues = options.get("partition"),
                    .min_nodes = count_in(options.get("nodes"))};
    const std::string named = options.get("nodelist");
    if (named.find('/') != std::string::npos)
        return; // a file of hosts, which srun has yet to read
    request.required_nodes = named;
    request.cpus_per_task = count_in(options.get("cpus-per-task"));
    const std::uint64_t job_cpus =
        in_job ? count_in(variable("SLURM_CPUS_PER_TASK")) : request.cpus_per_task;
    if (job_cpus == 0 || request.cpus_per_task == 0)
        return; // the job asked for blocks and no CPUs, so a step may fill them

    std::uint64_t nodes =
        std::max<std::uint64_t>({1, request.min_nodes, expand_hosts(named).size()});
    if (!in_job && options.has("gpus") && !options.has("nodes")) {
        request.gres_per_job = parse_gres("gres:gpu:" + options.get("gpus"));
        nodes = std::get<BlockPlan>(plan_job(site, request, {}, slurm::quirks).layout).nodes;
    }
    options.set("ntasks", std::to_string(step_tasks({nodes, request.cpus_per_task, job_cpus})));
}

/// The job in which the step will run; zero if srun is to make one.
std::uint32_t job_of_step(const slurm::ClientOptions& options, int component) {
    const std::string groups = options.get("het-group");
    const std::string group =
        groups.empty() ? std::to_string(component) : groups.substr(0, groups.find_first_of(",-"));
    std::string id = options.get("jobid");
    if (id.empty() || id == variable("SLURM_JOB_ID"))
        for (const std::string& name :
             {std::string("SLURM_JOB_ID"), "SLURM_JOB_ID_HET_GROUP_" + group})
            id = variable(name.c_str()).empty() ? id : variable(name.c_str());
    return static_cast<std::uint32_t>(count_in(id));
}

status::Job listed_job(std::uint32_t id) {
    auto job = slurm::find_job(id);
    if (!job)
        throw Error("slurmctld has no job {}: see squeue", id);
    return std::move(*job);
}

/// Later releases copy the job's counts for each task into its environment.
void drop_inherited_counters(const slurm::ClientOptions& options) {
    const std::string before = options.get("tres-per-task");
    std::vector<std::string_view> items = split(before, ",");
    if (std::erase_if(items, [](std::string_view item) {
            return item.starts_with(fmt::format("gres/{}", counter_prefix));
        }) == 0)
        return;
    options.reset("tres-per-task");
    unsetenv("SLURM_TRES_PER_TASK");
    if (!items.empty())
        options.set("tres-per-task", joined(items, ","));
}

/// As --gpus takes them: "a100:1,v100:1".
std::string gpu_counts(const std::vector<Gres>& list) {
    std::vector<std::string> counts;
    for (const Gres& gres : list)
        if (gres.name == "gpu")
            counts.push_back(
                fmt::format("{}{}{}", gres.type, gres.type.empty() ? "" : ":", gres.count));
    return joined(counts, ",");
}

/// A step that names no GRES takes all of its job's, and steps that took the counters would run one
/// at a time. So it names the others.
void name_real_gres(const slurm::ClientOptions& options, std::uint32_t job) {
    drop_inherited_counters(options);
    constexpr std::array gres_options{"gres", "gpus", "gpus-per-node", "gpus-per-socket",
                                      "gpus-per-task"};
    if (std::ranges::any_of(gres_options, [&](const char* name) { return options.has(name); }) ||
        options.get("tres-per-task").find("gres") != std::string::npos || job == 0)
        return;
    const Request request = listed_job(job).request;
    bool has_any = false;
    const auto name = [&](const char* option, const std::string& text) {
        if (!text.empty())
            options.set(option, text);
        has_any = has_any || !text.empty();
    };
    name("gres", format_gres(without_counters(request.gres_per_node), ""));
    name("gpus", gpu_counts(request.gres_per_job));
    name("gpus-per-socket", gpu_counts(request.gres_per_socket));
    name("gpus-per-task", gpu_counts(request.gres_per_task));
    if (!has_any)
        options.set("gres", "none");
}

/// Whether the job is from before the dry run.
bool was_given_blocks(const Site& declared, std::uint32_t job) {
    if (!declared.dry_run || job == 0)
        return false;
    const ShapeIndex index(declared);
    return runs_in_blocks(index, variable("SLURM_JOB_PARTITION")) &&
           blocks_in(status::layout_of(index, listed_job(job), slurm::quirks)) > 0;
}

/// The nodes cannot tell a user's binding from Slurm's own.
void allow_binding(const slurm::ClientOptions& options) {
    constexpr std::array own_ways{"cpu-bind", "gpu-bind", "mem-bind", "tres-bind"};
    if (std::ranges::any_of(own_ways, [&](const char* name) { return options.has(name); }))
        return;
    const bool one_thread =
        options.get("threads-per-core") == "1" || options.get("hint") == "nomultithread";
    setenv(binds_ranks_variable, one_thread ? "1" : "all", 1);
}

void filter_srun(const slurm::ClientOptions& options, int component) {
    const Site declared = load_site(slurm::find_site());
    const ShapeIndex site(in_force(declared));
    const bool in_job = !variable("SLURM_JOB_ID").empty();
    const std::uint32_t job = job_of_step(options, component);
    if (declared.has_keep()) // in a dry run too, jobs may hold counters
        name_real_gres(options, job);
    const std::string queues = in_job ? variable("SLURM_JOB_PARTITION") : options.get("partition");
    if (runs_in_blocks(site, queues) || runs_near(site, queues))
        allow_binding(options);
    if (!runs_in_blocks(site, queues) && !was_given_blocks(declared, job))
        return;
    if (in_job && !stays_within_cpus_asked(options))
        drop_inherited_memory(options);
    if (!slurm::binds_typed_gpus)
        bind_typed_gpus(options);
    if (!in_job && !counts_tasks(options))
        count_tasks_by_gpus(options);
    if (leaves_tasks_open(options, in_job))
        settle_tasks(options, site, in_job);
}

/// salloc counts tasks from the CPUs that it got, and mpirun would start a rank on each of them.
void restore_layout() {
    const std::uint64_t id = count_in(variable("SLURM_JOB_ID"));
    if (id == 0 ||
        !runs_in_blocks(ShapeIndex(load_site(slurm::find_site())), variable("SLURM_JOB_PARTITION")))
        return;
    const Submitted submitted =
        read_record(listed_job(static_cast<std::uint32_t>(id)).admin_comment).submitted;
    if (!submitted.request || blocks_in(submitted.layout) == 0)
        return;
    const auto own = [](const std::string& name) {
        const char* value = std::getenv(name.c_str());
        return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
    };
    for (const auto& [name, value] :
         script_layout(*submitted.request, std::get<BlockPlan>(submitted.layout).nodes, own))
        if (value)
            setenv(name.c_str(), value->c_str(), 1);
        else
            unsetenv(name.c_str());
}

} // namespace

/// No hook of Slurm's comes between salloc's setting of the job's variables and its fork.
int mortise_watch_salloc() {
    const auto before_fork = [] { plugin::guarded(restore_layout); };
    return pthread_atfork(before_fork, nullptr, nullptr) == 0 ? SLURM_SUCCESS : SLURM_ERROR;
}

int mortise_filter_srun(void* options, int component) {
    return plugin::guarded([&] { filter_srun(slurm::ClientOptions(options), component); });
}
