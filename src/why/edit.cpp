#include "why/edit.hpp"

#include "request/node_demand.hpp"
#include "submit/plan_job.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

namespace mortise::why {

std::string edit_between(const ClusterState& cluster, const Wish& before, const Wish& after) {
    const Request& wanted = after.request;
    const bool is_planned = policy_for(cluster.index(), wanted) != Policy::none;
    for (const auto list : {&Request::gres_per_node, &Request::gres_per_job})
        if (!is_planned && !std::ranges::equal(before.request.*list, wanted.*list, &Gres::is_like))
            return ""; // Slurm would add the new type to the old, and refuse the two
    Request edited = before.request;
    std::vector<std::string> words;
    const auto set = [&](const char* key, auto Request::*field, const auto& text) {
        if (std::exchange(edited.*field, wanted.*field) != wanted.*field)
            words.push_back(shell_word(fmt::format("{}={}", key, text)));
    };
    const auto copy = [&](const char* key, auto Request::*field) {
        set(key, field, wanted.*field);
    };
    copy("CPUsPerTask", &Request::cpus_per_task);
    copy("NumTasks", &Request::tasks);
    copy("TasksPerNode", &Request::tasks_per_node);
    set("NumNodes", &Request::max_nodes, fmt::format("{}-{}", wanted.min_nodes, wanted.max_nodes));
    edited.min_nodes = wanted.min_nodes;
    // Slurm keeps what sbatch has derived from those, unless Mortise plans the job again.
    if (!words.empty() && !is_planned) {
        edited.min_cpus_per_node = wanted.min_cpus_per_node;
        words.push_back(
            fmt::format("MinCPUsNode={} NumCPUs={}",
                        std::max(wanted.min_cpus_per_node, times(or_one(wanted.cpus_per_task),
                                                                 or_one(wanted.tasks_per_node))),
                        implied_cpus(wanted)));
    }
    copy("MinCPUsNode", &Request::min_cpus_per_node);
    copy("MinMemoryNode", &Request::memory_per_node);
    copy("MinMemoryCPU", &Request::memory_per_cpu);
    set("Gres", &Request::gres_per_node, format_gres(wanted.gres_per_node, ""));
    set("TresPerJob", &Request::gres_per_job,
        format_gres(wanted.gres_per_job, cluster.snapshot().gres_prefix));
    copy("Features", &Request::constraint);
    copy("ReqNodeList", &Request::required_nodes);
    copy("Partition", &Request::queues);
    if (after.minutes != before.minutes)
        words.push_back("TimeLimit=" + format_duration(std::chrono::minutes(after.minutes)));
    return edited == wanted ? joined(words, " ") : "";
}

} // namespace mortise::why
