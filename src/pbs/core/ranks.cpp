#include "pbs/core/ranks.hpp"

#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <numeric>

namespace mortise::pbs {
namespace {

bool is_heterogeneous(const Job& job) {
    return !job.hosts.empty() && job.hosts.back().component > 0;
}

/// Slurm's run-length form: "3(x2),2".
std::string run_lengths(const std::vector<std::uint64_t>& counts) {
    Words runs;
    for (auto first = counts.begin(); first != counts.end();) {
        const auto end = std::find_if(first, counts.end(), [&](auto one) { return one != *first; });
        runs.push_back(end - first == 1 ? std::to_string(*first)
                                        : fmt::format("{}(x{})", *first, end - first));
        first = end;
    }
    return joined(runs, ",");
}

/// Each chunk on a host has its own GPUs, and each of its ranks has all of those.
std::string gpu_binding(const Chunk& chunk, std::uint64_t most_slots) {
    constexpr std::uint64_t widest_mask = 63;
    if (chunk.gpus == 0 || !chunk.may_share_hosts || most_slots <= chunk.slots)
        return "";
    if (chunk.slots == 1)
        return fmt::format("per_task:{}", chunk.gpus);
    Words masks;
    for (std::uint64_t rank = 0; rank < most_slots; ++rank) {
        const std::uint64_t first = rank / chunk.slots * chunk.gpus;
        if (first + chunk.gpus > widest_mask)
            return "";
        masks.push_back(fmt::format("{:#x}", ((1ULL << chunk.gpus) - 1) << first));
    }
    return "mask_gpu:" + joined(masks, ",");
}

void add_component(EnvironmentEdits& edits, const std::string& suffix, const Chunk& chunk,
                   const std::vector<std::uint64_t>& slots, const std::vector<Host>& hosts) {
    const auto set = [&](const char* name, const std::string& value) {
        edits[name + suffix] = value.empty() ? std::nullopt : std::optional(value);
    };
    const auto [least, most] = std::ranges::minmax(slots);
    const std::string tasks = std::to_string(std::reduce(slots.begin(), slots.end()));
    set("SLURM_NTASKS", tasks);
    set("SLURM_NPROCS", tasks);
    set("SLURM_TASKS_PER_NODE", run_lengths(slots));
    set("SLURM_NTASKS_PER_NODE", least == most ? std::to_string(most) : "");
    std::uint64_t cpus_each = UINT64_MAX;
    for (std::size_t at = 0; at < slots.size(); ++at)
        cpus_each = std::min(cpus_each, hosts[at].cpus / or_one(slots[at]));
    if (cpus_each == 0)
        set("SLURM_OVERCOMMIT", "1");
    if (chunk.cpus > 0) {
        set("SLURM_CPUS_PER_TASK",
            std::to_string(or_one(std::min(cpus_each, chunk.cpus / chunk.slots))));
        set("SLURM_TRES_PER_TASK", "");
    }
    if (const std::string binding = gpu_binding(chunk, most); !binding.empty())
        set("SLURM_GPU_BIND", binding);
}

} // namespace

EnvironmentEdits rank_variables(const Job& job, const std::vector<std::uint64_t>& slots,
                                const Resources& resources, const RankFiles& files) {
    EnvironmentEdits edits;
    for (std::size_t first = 0, end = 0; first < slots.size(); first = end) {
        const std::uint32_t component = job.hosts[first].component;
        while (end < slots.size() && job.hosts[end].component == component)
            ++end;
        const auto part = [&](const auto& all) {
            return std::vector(all.begin() + static_cast<std::ptrdiff_t>(first),
                               all.begin() + static_cast<std::ptrdiff_t>(end));
        };
        const Chunk& chunk =
            resources.chunks[std::min<std::size_t>(component, resources.chunks.size() - 1)];
        if (component == 0)
            add_component(edits, "", chunk, part(slots), part(job.hosts));
        if (is_heterogeneous(job))
            add_component(edits, fmt::format("_HET_GROUP_{}", component), chunk, part(slots),
                          part(job.hosts));
    }
    // srun would spread uneven counts in a way of its own.
    if (!is_heterogeneous(job) && !slots.empty() && !edits["SLURM_NTASKS_PER_NODE"])
        edits["SLURM_HOSTFILE"] = files.node_file;
    return edits;
}

Environment launcher_variables(const Job& job, const EnvironmentEdits& for_ranks,
                               const RankFiles& files) {
    // A launcher's own srun, of one helper for each node, would reach only the first component, or
    // be placed and bound like the first ranks. So it goes as under PBS itself.
    if (!is_heterogeneous(job) && !for_ranks.contains("SLURM_HOSTFILE") &&
        !for_ranks.contains("SLURM_GPU_BIND"))
        return {};
    return {{"OMPI_MCA_ras", "^slurm"},
            {"OMPI_MCA_plm", "rsh"},
            {"OMPI_MCA_plm_rsh_agent", files.remote_shell},
            {"OMPI_MCA_orte_default_hostfile", files.slots_file},
            {"PRTE_MCA_ras", "^slurm"},
            {"PRTE_MCA_plm", "ssh"},
            {"PRTE_MCA_plm_ssh_agent", files.remote_shell},
            {"PRTE_MCA_prte_default_hostfile", files.slots_file},
            {"HYDRA_RMK", "user"},
            {"HYDRA_BOOTSTRAP", "rsh"},
            {"HYDRA_LAUNCHER", "rsh"},
            {"HYDRA_LAUNCHER_EXEC", files.remote_shell},
            {"HYDRA_LAUNCHER_EXTRA_ARGS", ""}, // from 23.11, Slurm's are for srun
            {"HYDRA_HOST_FILE", files.node_file},
            {"I_MPI_HYDRA_BOOTSTRAP", "rsh"},
            {"I_MPI_HYDRA_BOOTSTRAP_EXEC", files.remote_shell},
            {"I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS", ""},
            {"I_MPI_HYDRA_HOST_FILE", files.node_file}};
}

} // namespace mortise::pbs
