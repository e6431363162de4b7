#include "submit/task_layout.hpp"

#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

namespace mortise {
namespace {

/// Slurm's run-length form: "3(x2),2".
std::string tasks_by_node(std::uint64_t tasks, std::uint64_t nodes) {
    std::vector<std::string> runs;
    const auto add = [&](std::uint64_t each, std::uint64_t repeats) {
        if (repeats > 0)
            runs.push_back(repeats == 1 ? std::to_string(each)
                                        : fmt::format("{}(x{})", each, repeats));
    };
    add(tasks / nodes + 1, tasks % nodes);
    add(tasks / nodes, nodes - tasks % nodes);
    return joined(runs, ",");
}

} // namespace

EnvironmentEdits script_layout(const Request& request, std::uint64_t nodes,
                               const EnvironmentLookup& submitted) {
    EnvironmentEdits edits;
    for (const char* name : {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_CPUS_PER_TASK",
                             "SLURM_NTASKS_PER_NODE", "SLURM_NTASKS_PER_SOCKET",
                             "SLURM_NTASKS_PER_CORE", "SLURM_TRES_PER_TASK", "SLURM_OVERCOMMIT"})
        edits[name] = submitted(name);

    const bool counts_tasks = request.tasks > 0 || request.tasks_per_node > 0;
    const NodeDemand demand = demand_on(request, nodes);
    // Without a count, Slurm reports as many tasks as fit the CPUs.
    const std::uint64_t on_node =
        counts_tasks ? demand.tasks : demand.cpus / or_one(request.cpus_per_task);
    const std::uint64_t tasks = request.tasks > 0 ? request.tasks : times(on_node, nodes);
    edits["SLURM_TASKS_PER_NODE"] = tasks_by_node(tasks, nodes);
    if (counts_tasks)
        edits["SLURM_NTASKS"] = edits["SLURM_NPROCS"] = std::to_string(tasks);
    if (request.overcommit)
        edits["SLURM_OVERCOMMIT"] = "1";
    if (request.cpus_per_task > 0 &&
        !submitted("SLURM_CPUS_PER_GPU")) // srun refuses the two together
        edits["SLURM_CPUS_PER_TASK"] = std::to_string(request.cpus_per_task);
    if (request.memory_per_cpu > 0) {
        edits["SLURM_MEM_PER_CPU"] = std::to_string(request.memory_per_cpu);
        edits["SLURM_MEM_PER_NODE"] = std::nullopt;
    }
    return edits;
}

EnvironmentEdits sbatch_variables(const Request& request) {
    // A step takes its job's devices without being told.
    EnvironmentEdits edits{{"SLURM_GPUS_PER_NODE", {}}, {"SLURM_TRES_PER_TASK", {}}};
    const auto count = [&](const char* name, std::uint64_t figure) {
        edits[name] = figure > 0 ? std::optional(std::to_string(figure)) : std::nullopt;
    };
    const std::uint64_t tasks =
        request.tasks > 0 ? request.tasks : times(request.min_nodes, request.tasks_per_node);
    count("SLURM_NTASKS", tasks);
    count("SLURM_NPROCS", tasks);
    count("SLURM_NTASKS_PER_NODE", request.tasks_per_node);
    count("SLURM_NTASKS_PER_SOCKET", request.tasks_per_socket);
    count("SLURM_NTASKS_PER_CORE", request.tasks_per_core);
    count("SLURM_CPUS_PER_TASK", request.cpus_per_task);
    count("SLURM_CPUS_PER_GPU", request.cpus_per_gpu);
    count("SLURM_MEM_PER_GPU", request.memory_per_gpu);
    count("SLURM_GPUS", devices_in(request.gres_per_job, "gpu"));
    count("SLURM_GPUS_PER_TASK", devices_in(request.gres_per_task, "gpu"));
    return edits;
}

std::string encode(const EnvironmentEdits& edits) {
    std::string text;
    for (const auto& [name, value] : edits)
        text += value ? fmt::format("{}={};", name, *value) : name + ";";
    return text;
}

EnvironmentEdits decode_edits(std::string_view text) {
    EnvironmentEdits edits;
    for (const std::string_view edit : split(text, ";")) {
        const auto equals = edit.find('=');
        auto& value = edits[std::string(edit.substr(0, equals))];
        if (equals != std::string_view::npos)
            value = edit.substr(equals + 1);
    }
    return edits;
}

std::uint64_t step_tasks(const OpenStep& step) {
    return step.nodes * or_one(step.job_cpus_per_task / step.cpus_per_task);
}

} // namespace mortise
