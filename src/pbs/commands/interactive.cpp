#include "pbs/commands/interactive.hpp"

#include "os/posix.hpp"
#include "pbs/commands/commands.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/requests.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

namespace mortise::pbs::commands {
namespace {

using namespace std::chrono_literals;

/// Asks ever less often, and outlasts a restart of the controller.
pbs::Job await_state(const pbs::JobId& id, std::string_view states) {
    for (std::chrono::milliseconds pause = 20ms;;
         pause = std::min<std::chrono::milliseconds>(pause * 3 / 2, 3s)) {
        try {
            pbs::Job job = pbs::fold_arrays(slurm::records_of(id, slurm::Detail::brief)).front();
            if (job.is_in(states))
                return job;
        } catch (const pbs::Failure& failure) {
            if (failure.is_the_servers())
                throw;
        }
        std::this_thread::sleep_for(pause);
    }
}

/// A process that cancels the job if qsub ends, by whatever signal, before it is dismissed.
class Guardian {
public:
    explicit Guardian(const pbs::JobId& id) {
        std::array<int, 2> ends{};
        checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
        const Descriptor news(ends[0]);
        lifeline_ = Descriptor(ends[1]);
        // Until it has left the terminal's session, it gets the signals that end qsub.
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &before);
        if (const pid_t guardian = fork(); guardian != 0) {
            sigprocmask(SIG_SETMASK, &before, nullptr);
            checked(guardian, "guard the job");
            return;
        }
        lifeline_ = Descriptor();
        setsid();
        try {
            const Descriptor nothing(checked(open("/dev/null", O_RDWR), "open /dev/null"));
            for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
                dup2(nothing.number(), stream);
            if (read_all(news.number(), 1).empty())
                slurm::cancel(id.slurm_text());
        } catch (const Error&) {
            _exit(1);
        }
        _exit(0);
    }

    void dismiss() const { write_all(lifeline_.number(), "."); }

private:
    Descriptor lifeline_;
};

/// Slurm's interactive step, like a batch script, holds all of the job and blocks no other step.
int run_step(const pbs::Job& job) {
    Environment own = current_environment();
    Environment environment{{"SLURM_JOB_ID", std::to_string(job.slurm_id)},
                            {"SLURM_JOB_PARTITION", job.queue}};
    for (const char* name : {"PATH", "SLURM_CONF", "TERM", job_image_variable})
        if (own.contains(name))
            environment[name] = own[name];
    pbs::Words command{"srun",    "--interactive", "--preserve-env",
                       "--quiet", "--mpi=none",    "--chdir=/"};
    const std::vector<pbs::Host> hosts = slurm::records_of(job.id, slurm::Detail::full)[0].hosts;
    if (!hosts.empty() && hosts.back().component > 0)
        command.emplace_back("--het-group=0");
    if (isatty(STDIN_FILENO) != 0)
        command.emplace_back("--pty");
    command.push_back(program_folder() / "mortise-pbs");
    command.emplace_back(attach_option);
    const pid_t step = spawn({command, environment});
    int status = 0;
    checked(waitpid(step, &status, 0), "wait for srun");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

void announce(const std::string& text) {
    fmt::print("{}\n", text);
    std::fflush(stdout);
}

} // namespace

int interact(const Context& context, const pbs::JobId& id) {
    const Guardian guardian(id);
    const std::string name = context.server().full_id(id);
    announce("qsub: waiting for job " + name + " to start");
    const pbs::Job job = await_state(id, "RC");
    if (job.state == 'C')
        throw Error("job {} apparently deleted", name);
    announce("qsub: job " + name + " ready\n");
    const int status = run_step(job);
    try {
        slurm::complete(job.slurm_id, status);
    } catch (const pbs::Failure& failure) {
        if (failure.code() != pbs::Code::wrong_state)
            throw;
    }
    guardian.dismiss();
    announce("\nqsub: job " + name + " completed");
    return 0;
}

int await_end(const pbs::JobId& id) {
    const pbs::Job job = await_state(id, "C");
    const int status = pbs::exit_status_of(job, job.attributes()).value_or(1);
    return status < 0                      ? 1
           : status >= pbs::exit_by_signal ? status - pbs::exit_by_signal + 128
                                           : status;
}

} // namespace mortise::pbs::commands
