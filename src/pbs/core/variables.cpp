#include "pbs/core/variables.hpp"

#include "pbs/core/failure.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <array>

namespace mortise::pbs {
namespace {

bool is_name(std::string_view text) {
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
           std::ranges::all_of(text, is_name_letter);
}

/// Removes a value and its comma from the front of `list`.
std::string take_value(std::string_view& list) {
    std::string value;
    if (list.starts_with('"') || list.starts_with('\''))
        if (const auto close = list.find(list[0], 1);
            close != std::string_view::npos &&
            (close + 1 == list.size() || list[close + 1] == ',')) {
            value = list.substr(1, close - 1);
            list.remove_prefix(close + 1);
        }
    for (; !list.empty() && list[0] != ','; list.remove_prefix(1)) {
        if (list.starts_with("\\,"))
            list.remove_prefix(1);
        value += list[0];
    }
    list.remove_prefix(list.empty() ? 0 : 1);
    return value;
}

Environment pro_variables(const Job& job, const Attributes& attributes, const Resources& resources,
                          const Server& server) {
    const Totals totals(resources);
    Environment variables{{"ENVIRONMENT", "BATCH"},
                          {"PBS_JOBDIR", attributes.get(attribute::home)},
                          {"PBS_O_SYSTEM", "Linux"},
                          // These two are NCI's.
                          {"PBS_NCPUS", std::to_string(totals.cpus)},
                          {"PBS_NGPUS", std::to_string(totals.gpus)}};
    if (!job.account.empty())
        variables["PBS_ACCOUNT"] = job.account;
    if (job.id.index)
        variables["PBS_ARRAY_ID"] = server.full_id({job.id.number, true});
    return variables;
}

} // namespace

bool is_name_letter(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
}

Environment listed_variables(std::string_view list, const Environment& own, Warnings& warnings) {
    Environment variables;
    while (!list.empty()) {
        const auto end = std::min(list.find_first_of("=,"), list.size());
        const std::string name(trim(list.substr(0, end)));
        const bool has_value = list.substr(end).starts_with('=');
        list.remove_prefix(std::min(end + 1, list.size()));
        if (name.empty() && !has_value)
            continue;
        if (!is_name(name))
            throw Failure(Code::usage,
                          "illegal -v value: {} is no variable's name. Put a value with commas in "
                          "quotes of its own, as in -v \"A='x,y'\"",
                          quote(name));
        if (has_value)
            variables[name] = take_value(list);
        else if (own.contains(name))
            variables[name] = own.at(name);
        else {
            variables[name] = "";
            warnings.push_back(fmt::format("-v {} is not set here, and will be empty", name));
        }
    }
    return variables;
}

Environment exported_variables(Environment own) {
    constexpr std::array of_a_job{"PBS_",
                                  "SLURM",
                                  "_MORTISE",

                                  "FPGA_VISIBLE_DEVICES",
                                  "FPGA_PCI_ADDRESSES",
                                  "FPGA_DEVICE_FILES",
                                  "CUDA_VISIBLE_DEVICES",
                                  "ROCR_VISIBLE_DEVICES",
                                  "GPU_DEVICE_ORDINAL",
                                  "ZE_AFFINITY_MASK"};
    // Those by which that job's MPI launchers go through pbs_tmrsh
    constexpr std::array of_launchers{"OMPI_MCA_", "PRTE_MCA_", "HYDRA_", "I_MPI_HYDRA_"};
    if (own.contains("HYDRA_LAUNCHER_EXEC") && own["HYDRA_LAUNCHER_EXEC"].ends_with("/pbs_tmrsh"))
        for (const char* prefix : of_launchers)
            std::erase_if(own,
                          [&](const auto& variable) { return variable.first.starts_with(prefix); });
    std::erase_if(own, [&](const auto& variable) {
        return std::ranges::any_of(
            of_a_job, [&](const char* prefix) { return variable.first.starts_with(prefix); });
    });
    return own;
}

Environment origin_variables(const Environment& own) {
    Environment variables;
    for (const std::string name : {"HOME", "LANG", "LOGNAME", "PATH", "MAIL", "SHELL", "TZ"})
        if (own.contains(name))
            variables["PBS_O_" + name] = own.at(name);
    return variables;
}

Environment job_variables(const Job& job, const Attributes& attributes, const Server& server) {
    const Resources resources = resources_of(job, attributes);
    const bool is_interactive = attributes.is_set(attribute::interactive);
    Environment variables{
        {"HOME", attributes.get(attribute::home)},
        {"USER", job.user},
        {"LOGNAME", job.user},
        {"PBS_ENVIRONMENT", is_interactive ? "PBS_INTERACTIVE" : "PBS_BATCH"},
        {"PBS_JOBID", server.full_id(job.id)},
        {"PBS_JOBNAME", attributes.is_pro() ? job.name : job.full_name()},
        {"PBS_NODENUM", "0"},
        {"PBS_NP", std::to_string(resources.slots())},
        {"PBS_NUM_NODES", std::to_string(job.hosts.empty() ? job.nodes : job.hosts.size())},
        {"PBS_NUM_PPN", std::to_string(resources.chunks.front().slots)},
        {"PBS_O_HOME", attributes.get(attribute::home)},
        {"PBS_O_HOST", job.submit_host},
        {"PBS_O_QUEUE", attributes.get(attribute::destination, job.queue)},
        {"PBS_O_SERVER", server.name()},
        {"PBS_O_WORKDIR", attributes.get(attribute::work_folder, job.submit_folder)},
        {"PBS_QUEUE", job.queue},
        {"PBS_TASKNUM", "1"},
        {"PBS_VNODENUM", "0"}};
    if (job.id.index)
        variables["PBS_ARRAYID"] = variables["PBS_ARRAY_INDEX"] = std::to_string(*job.id.index);
    if (const auto walltime = walltime_of(job, resources); walltime.count() > 0)
        variables["PBS_WALLTIME"] = std::to_string(walltime.count());
    if (attributes.contains(attribute::start_folder))
        variables["PBS_O_INITDIR"] = attributes.get(attribute::start_folder);
    const Chunk& first = resources.chunks.front();
    if (first.cpus > 0)
        variables["NCPUS"] = std::to_string(first.cpus);
    if (first.threads > 0 || attributes.is_pro())
        variables["NCPUS"] = variables["OMP_NUM_THREADS"] = std::to_string(or_one(first.threads));
    if (attributes.is_pro())
        variables.merge(pro_variables(job, attributes, resources, server));
    return variables;
}

} // namespace mortise::pbs
