// pbsdsh and pbs_tmrsh, which start a job's tasks as Slurm's steps.
#include "os/posix.hpp"
#include "os/process.hpp"
#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/core/values.hpp"
#include "pbs/slurm/jobs.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <unistd.h>

namespace mortise::pbs::commands {
namespace {

/// The job in which this runs, by the lines of its node file.
class OwnJob {
public:
    explicit OwnJob(const Context& context) {
        const char* id = std::getenv("PBS_JOBID");
        if (id == nullptr)
            throw Error("not executing under PBS: call it from a job's script");
        job_ = slurm::records_of(context.server().parse_id(id), slurm::Detail::full).front();
        const auto slots = slots_of(job_, resources_of(job_, job_.attributes()));
        for (std::size_t at = 0; at < slots.size(); ++at)
            lines_.insert(lines_.end(), slots[at], at);
        if (lines_.empty())
            throw Error("job {} is not running", printable(id));
    }

    [[nodiscard]] unsigned size() const { return static_cast<unsigned>(lines_.size()); }
    [[nodiscard]] const Host& host_of(unsigned line) const { return job_.hosts[lines_[line]]; }

    /// A host may be written with its domain.
    [[nodiscard]] unsigned first_line_of(std::string_view host) const {
        for (unsigned line = 0; line < size(); ++line)
            if (const std::string& name = host_of(line).name;
                name == host || name == short_host(host))
                return line;
        throw Error("host {} is not one of the job's: see $PBS_NODEFILE", quote(host));
    }

    /// The start of a command that runs a task for each of `lines`, which are of one component.
    [[nodiscard]] Words srun(const std::set<unsigned>& lines) const {
        Words names;
        for (const unsigned line : lines)
            names.push_back(host_of(line).name);
        Words command{"srun",
                      "--quiet",
                      "--overlap",
                      "--overcommit",
                      "--whole",
                      "--mpi=none",
                      "--kill-on-bad-exit=0",
                      "--distribution=arbitrary",
                      fmt::format("--ntasks={}", lines.size()),
                      "--nodelist=" + joined(names, ",")};
        if (job_.hosts.back().component > 0)
            command.push_back(fmt::format("--het-group={}", host_of(*lines.begin()).component));
        return command;
    }

    [[nodiscard]] std::string hosts() const {
        Words names(job_.hosts.size());
        std::ranges::transform(job_.hosts, names.begin(), &Host::name);
        return compress_hosts(names);
    }

private:
    Job job_;
    std::vector<std::size_t> lines_; ///< each one's place among the hosts
};

/// Without what would size or bind the step as one for all the job's ranks.
Environment environment_for_srun() {
    constexpr std::array of_ranks{
        "SLURM_NTASKS",       "SLURM_NPROCS",   "SLURM_NNODES",        "SLURM_JOB_NUM_NODES",
        "SLURM_HOSTFILE",     "SLURM_GPU_BIND", "SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK",
        "SLURM_DISTRIBUTION", "SLURM_CPU_BIND"};
    Environment environment = current_environment();
    std::erase_if(environment, [&](const auto& variable) {
        return std::ranges::any_of(
            of_ranks, [&](const char* prefix) { return variable.first.starts_with(prefix); });
    });
    return environment;
}

/// In order. A line comes again if there are more copies than lines.
std::vector<unsigned> chosen_lines(const OwnJob& job, const Arguments& arguments) {
    constexpr std::int64_t most_copies = 1 << 20;
    if (const auto host = arguments.last('h'))
        return {job.first_line_of(*host)};
    if (const auto line = arguments.last('n'))
        return {static_cast<unsigned>(parse_number("-n", *line, 0, most_copies)) % job.size()};
    const auto copies = arguments.last('c');
    std::vector<unsigned> lines;
    for (auto left = copies ? parse_number("-c", *copies, 0, most_copies) : job.size(); left > 0;
         --left)
        lines.push_back(static_cast<unsigned>(lines.size() % job.size()));
    if (arguments.has('u'))
        std::erase_if(lines, [&, seen = std::set<std::string>()](unsigned line) mutable {
            return !seen.insert(job.host_of(line).name).second;
        });
    return lines;
}

/// One step has lines that rise, of one component. An argument can name only so many hosts.
std::vector<std::set<unsigned>> steps_for(const OwnJob& job, const std::vector<unsigned>& lines,
                                          bool one_by_one) {
    constexpr std::size_t most_in_step = 1024;
    std::vector<std::set<unsigned>> steps;
    for (const unsigned line : lines) {
        if (steps.empty() || one_by_one || steps.back().size() == most_in_step ||
            line <= *steps.back().rbegin() ||
            job.host_of(line).component != job.host_of(*steps.back().begin()).component)
            steps.emplace_back();
        steps.back().insert(line);
    }
    return steps;
}

int await(pid_t step) {
    return wait_for_child(step, std::chrono::years(10)).value_or(1);
}

} // namespace

int pbsdsh(const Arguments& arguments) {
    if (arguments.command.empty())
        throw Failure(Code::usage, "name a program");
    const Context context;
    const OwnJob job(context);
    int status = 0;
    std::vector<pid_t> running;
    for (const auto& lines : steps_for(job, chosen_lines(job, arguments), arguments.has('s'))) {
        Words command = job.srun(lines);
        command.insert(command.end(), {"--input=none", program_folder() / "mortise-pbs",
                                       std::string(task_option), as_ranges(lines), job.hosts()});
        command.insert(command.end(), arguments.command.begin(), arguments.command.end());
        if (arguments.has('v'))
            complain(fmt::format("starting the tasks of lines {}", as_ranges(lines)));
        running.push_back(spawn({command, environment_for_srun()}));
        if (arguments.has('s')) {
            status = std::max(status, await(running.back()));
            running.pop_back();
        }
    }
    for (const pid_t step : running)
        status = std::max(status, await(step));
    return status;
}

void become_task(const Words& words) {
    Environment environment = current_environment();
    const std::vector<std::string> hosts = expand_hosts(words.at(1));
    const unsigned line = numbers_in(words.at(0)).at(std::stoul(environment["SLURM_PROCID"]));
    environment["PBS_VNODENUM"] = std::to_string(line);
    environment["PBS_TASKNUM"] = std::to_string(line + 2); // the script is task 1
    environment["PBS_NODENUM"] =
        std::to_string(std::ranges::find(hosts, environment["SLURMD_NODENAME"]) - hosts.begin());
    environment["PWD"] = environment["HOME"];
    checked(chdir(environment["HOME"].c_str()), "start in " + quote(environment["HOME"]));
    become(words.at(2), {words.begin() + 2, words.end()}, environment);
}

/// As with rsh, options may also follow the host.
int pbs_tmrsh(const Arguments& arguments) {
    if (arguments.command.empty())
        throw Failure(Code::usage, "name a host and a command");
    const Arguments rest({arguments.command.begin() + 1, arguments.command.end()}, "+l:nx");
    if (rest.command.empty())
        throw Failure(Code::usage, "name a command");
    const Context context;
    const OwnJob job(context);
    const unsigned line = job.first_line_of(arguments.command.front());
    Words command = job.srun({line});
    // One task would otherwise get only one chunk's.
    if (const std::size_t gpus = job.host_of(line).gpus.size(); gpus > 0)
        command.push_back(fmt::format("--gpus-per-node={}", gpus));
    if (arguments.has('n') || rest.has('n'))
        command.emplace_back("--input=none");
    command.insert(command.end(), {"/bin/sh", "-c", joined(rest.command, " ")});
    become("srun", command, environment_for_srun());
}

} // namespace mortise::pbs::commands
