#include "pbs/commands/launch.hpp"

#include "os/posix.hpp"
#include "pbs/commands/identity.hpp"
#include "pbs/core/ranks.hpp"
#include "pbs/core/shell.hpp"
#include "pbs/core/variables.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace mortise::pbs::commands {
namespace {

namespace fs = std::filesystem;
namespace attribute = pbs::attribute;

fs::path make_folder(const pbs::Job& job) {
    std::string name =
        fs::temp_directory_path() / fmt::format("pbs.{}.XXXXXX", job.id.slurm_text());
    checked(mkdtemp(name.data()) != nullptr ? 0 : -1, "make " + name);
    return name;
}

std::string node_file(const pbs::Job& job, const std::vector<std::uint64_t>& slots) {
    std::string text;
    for (std::size_t at = 0; at < slots.size(); ++at)
        for (std::uint64_t slot = 0; slot < slots[at]; ++slot)
            text += job.hosts[at].name + "\n";
    return text;
}

std::string slots_file(const pbs::Job& job, const std::vector<std::uint64_t>& slots) {
    std::vector<std::pair<std::string, std::uint64_t>> hosts; // two components may share one
    std::map<std::string, std::size_t> places;
    for (std::size_t at = 0; at < slots.size(); ++at) {
        const auto [place, is_new] = places.emplace(job.hosts[at].name, hosts.size());
        if (is_new)
            hosts.emplace_back(place->first, 0);
        hosts[place->second].second += slots[at];
    }
    std::string text;
    for (const auto& [name, count] : hosts)
        text += fmt::format("{} slots={}\n", name, count);
    return text;
}

std::string gpu_file(const pbs::Job& job) {
    std::string text;
    for (const pbs::Host& host : job.hosts)
        for (const unsigned gpu : host.gpus)
            text += fmt::format("{}-gpu{}\n", host.name, gpu);
    return text;
}

void lower_limit(int resource, rlim_t wanted) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = std::min(wanted, limit.rlim_max);
    if (wanted > 0)
        checked(setrlimit(resource, &limit), "limit the job");
}

} // namespace

Launch::Launch(const pbs::Job& job, const pbs::JobScript& job_script, const pbs::Server& server,
               Environment from_slurm)
    : attributes_(job.attributes()), resources_(pbs::resources_of(job, attributes_)),
      folder_(make_folder(job)), environment_(job_script.listed) {
    const std::string id = server.full_id(job.id);
    const fs::path script = folder_ / (id + ".SC");
    write_file(script, job_script.script, fs::perms::owner_all);
    const std::vector<std::uint64_t> slots = pbs::slots_of(job, resources_);
    write_file(folder_ / id, node_file(job, slots));
    write_file(folder_ / (id + "gpu"), gpu_file(job));

    for (const char* name : {pbs::shepherd_variable, "PATH", "PWD", "SHLVL"})
        from_slurm.erase(name);
    const RankFiles files{folder_ / id, folder_ / (id + "slots"), program_folder() / "pbs_tmrsh"};
    write_file(files.slots_file, slots_file(job, slots));
    const EnvironmentEdits for_ranks = rank_variables(job, slots, resources_, files);
    for (const auto& [name, value] : for_ranks)
        if (value)
            from_slurm[name] = *value;
        else
            from_slurm.erase(name);
    for (const auto& [name, value] : launcher_variables(job, for_ranks, files))
        from_slurm[name] = value;
    const std::string chosen =
        pbs::shell_for(attributes_.get(attribute::shell), from_slurm["SLURMD_NODENAME"]);
    shell_ = pbs::is_shell(chosen) ? chosen : login_shell();

    // The first to give a variable wins.
    environment_.merge(pbs::job_variables(job, attributes_, server));
    environment_.insert({{"PBS_NODEFILE", folder_ / id},
                         {"PBS_GPUFILE", folder_ / (id + "gpu")},
                         {"PBS_JOBCOOKIE", attributes_.get(attribute::submission)},
                         {"PBS_MOMPORT", "15003"},
                         {"PBS_VERSION", "TORQUE-6.1-Mortise-" MORTISE_VERSION},
                         {"PWD", attributes_.get(attribute::start_folder, environment_["HOME"])},
                         {"SHELL", shell_}});
    environment_.merge(from_slurm);
    environment_.merge(Environment(job_script.exported));
    const std::string given_path = environment_["PATH"];
    if (given_path.empty())
        environment_["PATH"] = "/usr/local/bin:/usr/bin:/bin:" + program_folder().string();

    if (attributes_.is_set(attribute::interactive) && !attributes_.contains(attribute::command))
        return;
    pbs::Words command = pbs::interpreter_of(job_script.script, chosen.empty() ? shell_ : chosen);
    command.push_back(script);
    std::ranges::move(pbs::split_words(attributes_.get(attribute::arguments)),
                      std::back_inserter(command));
    line_ = pbs::exec_line(command, given_path, program_folder().string());
}

Launch::~Launch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

void Launch::enter() const {
    const std::string folder =
        attributes_.get(attribute::start_folder, attributes_.get(attribute::home));
    checked(chdir(folder.c_str()),
            fmt::format("start in {} (choose a folder with -d)", quote(folder)));
    lower_limit(RLIMIT_CPU, static_cast<rlim_t>(resources_.cpu_time.count()));
    lower_limit(RLIMIT_FSIZE, resources_.file_bytes);
    if (resources_.nice > getpriority(PRIO_PROCESS, 0))
        setpriority(PRIO_PROCESS, 0, resources_.nice);
}

pid_t Launch::start(int output, int error) const {
    // With -c, csh would not act as a login shell. So the line is its input.
    const MemoryFile input(line_);
    const pid_t child = checked(fork(), "start the job's shell");
    if (child != 0)
        return child;
    if (!line_.empty())
        dup2(input.number(), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    try {
        enter();
    } catch (const Error& failure) {
        dprintf(STDERR_FILENO, "=>> PBS: %s\n", failure.what());
        _exit(1);
    }
    become(shell_, {"-" + fs::path(shell_).filename().string()}, environment_);
}

} // namespace mortise::pbs::commands
