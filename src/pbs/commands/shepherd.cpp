// The process between slurmstepd and a job's script. It runs as the job's user, and outlives the
// script for long enough to deliver the output.
#include "os/bounded_worker.hpp"
#include "os/text_file.hpp"
#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/commands/launch.hpp"
#include "pbs/commands/spool.hpp"
#include "pbs/core/values.hpp"
#include "pbs/core/variables.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/requests.hpp"
#include "util/strings.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace mortise::pbs::commands {
namespace {

namespace attribute = pbs::attribute;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t longest_job_script = 64U << 20U;

/// Slurm signals the script itself, so those that reach us only tell us what is going on.
class HeldSignals {
public:
    HeldSignals() {
        sigfillset(&all_);
        sigprocmask(SIG_BLOCK, &all_, nullptr);
    }

    /// Zero if the deadline passes first.
    [[nodiscard]] int next(std::optional<Clock::time_point> deadline) const {
        const auto left =
            std::max<Clock::duration>(deadline.value_or(Clock::now()) - Clock::now(), {});
        const timespec patience{left / 1s, left % 1s / 1ns};
        const int number = sigtimedwait(&all_, nullptr, deadline ? &patience : nullptr);
        return number >= 0 ? number : errno == EAGAIN ? 0 : SIGCHLD;
    }

private:
    sigset_t all_{};
};

/// Collects the orphans too.
std::optional<int> status_of(pid_t child) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == child)
            return status;
    return std::nullopt;
}

pbs::Job own_job(const Context& context) {
    Environment own = current_environment();
    const std::string id = own.contains("SLURM_ARRAY_TASK_ID")
                               ? own["SLURM_ARRAY_JOB_ID"] + "_" + own["SLURM_ARRAY_TASK_ID"]
                               : own["SLURM_JOB_ID"];
    return slurm::records_of(context.server().parse_id(id), slurm::Detail::full).front();
}

/// A controller that restarts just as the job does must not fail it.
pbs::Job await_own_job(const Context& context) {
    const auto deadline = Clock::now() + 10min;
    while (true) {
        try {
            return own_job(context);
        } catch (const pbs::Failure& failure) {
            if (failure.is_the_servers() || Clock::now() > deadline)
                throw;
        }
        std::this_thread::sleep_for(1s);
    }
}

/// Empty if the controller takes too long, which libslurm has no way to say.
std::optional<pbs::Job> latest(const pbs::Job& job, Clock::duration patience) try {
    return BoundedWorker(std::chrono::ceil<std::chrono::milliseconds>(patience)).run([id = job.id] {
        return slurm::records_of(id, slurm::Detail::brief).front();
    });
} catch (const Error&) {
    return std::nullopt;
}

std::chrono::seconds walltime_of(const pbs::Job& job) {
    return pbs::walltime_of(job, pbs::resources_of(job, job.attributes()));
}

class Watch {
public:
    Watch(const Context& context, pbs::Job job)
        : longest_delay_(context.longest_kill_delay()), job_(std::move(job)) {
        set_alarm();
    }

    /// Returns the script's status as waitpid does.
    int await(pid_t script, const HeldSignals& signals) {
        while (true) {
            const int number = signals.next(alarm_);
            if (number == SIGTERM && !is_ending_)
                hear_term();
            if (const auto status = status_of(script)) {
                // The script may have died of a signal that has yet to reach us.
                if (!is_ending_ && WIFSIGNALED(*status))
                    hear_term();
                return *status;
            }
            if (number == 0 && is_ending_) {
                kill(script, SIGKILL);
                alarm_.reset();
            } else if (number == 0 && has_used_walltime()) {
                is_ending_ = true;
                job_.exit_status = pbs::exit_out_of_time;
                end_descendants(kill_delay());
                return W_EXITCODE(0, SIGTERM);
            }
        }
    }

    [[nodiscard]] const pbs::Job& job() const { return job_; }

private:
    /// Slurm's limit is in minutes, and is left to Slurm.
    void set_alarm() {
        alarm_.reset();
        if (const auto walltime = walltime_of(job_); walltime % 1min != 0s)
            alarm_ = Clock::now() + (walltime - job_.elapsed);
    }

    bool has_used_walltime() {
        const auto fresh = latest(job_, 10s); // it may have been suspended, or given more time
        if (!fresh || fresh->elapsed >= walltime_of(*fresh))
            return true;
        job_ = *fresh;
        set_alarm();
        return false;
    }

    /// It may come from qsig, and the job then goes on if it likes.
    void hear_term() {
        const auto heard = Clock::now();
        const auto fresh = latest(job_, std::max(longest_delay_, 1s));
        if (fresh && fresh->state == 'R')
            return;
        job_ = fresh.value_or(job_);
        is_ending_ = true;
        alarm_ = heard + kill_delay();
    }

    [[nodiscard]] std::chrono::seconds kill_delay() const {
        const auto wanted = parse_count(job_.attributes().get(attribute::kill_delay));
        return wanted && *wanted < static_cast<std::uint64_t>(longest_delay_.count())
                   ? std::chrono::seconds(*wanted)
                   : longest_delay_;
    }

    std::chrono::seconds longest_delay_;
    pbs::Job job_;
    std::optional<Clock::time_point> alarm_;
    bool is_ending_ = false;
};

/// Slurm keeps no such figures without accounting. A job that it has already ended takes none.
void record_usage(const pbs::Job& job) {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    const std::string used(attribute::used);
    pbs::Attributes figures{{used + "cput", pbs::format_time(std::chrono::seconds(
                                                usage.ru_utime.tv_sec + usage.ru_stime.tv_sec))},
                            {used + "mem", fmt::format("{}kb", usage.ru_maxrss)}};
    if (job.exit_status == pbs::exit_out_of_time)
        figures[attribute::exit_status] = std::to_string(pbs::exit_out_of_time);
    try {
        if (const auto fresh = job.state == 'R' ? latest(job, 5s) : std::nullopt)
            slurm::update(job.id.slurm_text(),
                          {.comment = pbs::amend_comment(fresh->comment, figures)});
    } catch (const Error&) {
        return;
    }
}

/// Ends as the script did, and without waiting for a thread that libslurm still holds.
[[noreturn]] void end_with(int status) {
    if (WIFSIGNALED(status)) {
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

/// A step's variables describe the step, so that a nested srun would start one task. Those of the
/// whole job went to the script that holds it open on this node.
Environment interactive_environment(const pbs::Job& job) {
    const std::string mark = job.attributes().get(attribute::submission);
    for (const auto deadline = Clock::now() + 10min; Clock::now() < deadline;) {
        if (auto environment = find_environment(pbs::shepherd_variable, mark)) {
            if (const char* terminal = std::getenv("TERM"))
                (*environment)["TERM"] = terminal;
            return *environment;
        }
        std::this_thread::sleep_for(100ms);
    }
    throw Error("the job's script has not started on this node: see slurmd's log");
}

void set_umask(const pbs::Job& job) {
    if (const std::string mask = job.attributes().get(attribute::umask); !mask.empty())
        umask(static_cast<mode_t>(std::strtoul(mask.c_str(), nullptr, 8)));
}

} // namespace

int shepherd(const std::string& job_script_file) {
    const HeldSignals signals;
    const Context context;
    const pbs::Job job = await_own_job(context);
    set_umask(job);
    const Spools spools(job, context.server());
    Watch watch(context, job);
    int status = W_EXITCODE(1, 0);
    try {
        if (const char* failure = std::getenv(pbs::failure_variable))
            throw Error("{}", failure);
        const Launch launch(job, pbs::unseal(read_file(job_script_file, longest_job_script)),
                            context.server(), current_environment());
        adopt_orphans();
        status =
            watch.await(launch.start(spools.output().number(), spools.error().number()), signals);
        end_descendants(500ms);
    } catch (const std::exception& failure) {
        spools.error().remark(fmt::format("=>> PBS: {}", failure.what()));
    }
    if (watch.job().exit_status == pbs::exit_out_of_time)
        spools.error().remark(fmt::format("=>> PBS: job killed: walltime exceeded limit {}",
                                          walltime_of(watch.job()).count()));
    if (!watch.job().will_rerun) {
        spools.deliver(status == 0);
        record_usage(watch.job());
    }
    end_with(status);
}

int attach() {
    const HeldSignals signals;
    const Context context;
    const pbs::Job job = await_own_job(context);
    set_umask(job);
    const Launch launch(job, pbs::unseal(slurm::script_of(job)), context.server(),
                        interactive_environment(job));
    const pid_t shell = launch.start(STDOUT_FILENO, STDERR_FILENO);
    while (true) {
        if (const int number = signals.next(std::nullopt); number == SIGTERM || number == SIGHUP)
            kill(shell, SIGHUP); // an interactive shell ignores SIGTERM
        if (const auto status = status_of(shell))
            return WIFEXITED(*status) ? WEXITSTATUS(*status) : 1;
    }
}

} // namespace mortise::pbs::commands
