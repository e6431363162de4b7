// qdel, qhold, qrls, qsig and qrerun.
#include "pbs/commands/commands.hpp"
#include "pbs/commands/spool.hpp"
#include "pbs/commands/target.hpp"
#include "pbs/core/values.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/requests.hpp"
#include "request/array_indices.hpp"
#include "util/strings.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace mortise::pbs::commands {
namespace {

using pbs::Code;
using pbs::Failure;

int for_each_target(const Context& context, const pbs::Arguments& arguments,
                    const std::function<void(const Target&)>& action) {
    const std::string range = array_range(arguments);
    return for_each_operand(arguments.all_operands(), [&](const std::string& operand) {
        action(Target(context, operand, range));
    });
}

/// Members outside the range go on running, and keep their own delay.
void set_kill_delay(const std::vector<pbs::Job>& jobs, const std::string& delay,
                    const std::optional<std::string>& range) {
    const ArrayIndices members(range ? pbs::parse_ranges(*range).indices : "");
    for (const pbs::Job& job : jobs)
        if (job.state == 'R' && (!range || members.contains(job.id.index.value_or(0))))
            slurm::update(job.id.slurm_text(),
                          {.comment = pbs::amend_comment(job.comment,
                                                         {{pbs::attribute::kill_delay, delay}})});
}

/// PBS Pro's -W force is a delay of none, and its -W suppress_email changes nothing.
std::optional<std::string> kill_delay_in(const pbs::Arguments& arguments) {
    const auto value = arguments.last('W');
    if (value && value->starts_with("suppress_email"))
        return std::nullopt;
    return value == "force" ? "0" : value;
}

void delete_job(const Context& context, const Target& target, const pbs::Arguments& arguments) {
    if (arguments.has('x') &&
        std::ranges::all_of(target.records, [](const pbs::Job& job) { return job.state == 'C'; }))
        return; // Slurm forgets it by itself
    const std::vector<pbs::Job> jobs = target.in_state("QHWRSE");
    if (std::ranges::all_of(
            jobs, [](const pbs::Job& job) { return job.state == 'E' && !job.will_rerun; }))
        return;
    if (const auto delay = kill_delay_in(arguments))
        set_kill_delay(jobs, *delay, arguments.last('t'));
    slurm::cancel(target.slurm_id);
    // No further run will deliver what an earlier one wrote.
    for (const pbs::Job& job : jobs)
        if (job.will_rerun && job.reruns > 0 && job.uid == getuid() &&
            pbs::is_from_qsub(job.command) && !arguments.has('t'))
            Spools(job, context.server()).deliver(false);
}

pbs::Words own_living_jobs() {
    pbs::Words ids;
    for (const pbs::Job& job :
         pbs::fold_arrays(slurm::jobs_of_user(getuid(), slurm::Detail::brief)))
        if (job.state != 'C')
            ids.push_back(job.id.text());
    std::ranges::reverse(ids); // or one that waits would start in the place of one that ran
    return ids;
}

int signal_number(const std::string& text) {
    const std::string name = lower_case(text);
    for (int number = 1; number < NSIG; ++number) {
        const char* known = sigabbrev_np(number);
        if (name == std::to_string(number) ||
            (known != nullptr && name.substr(name.starts_with("sig") ? 3 : 0) == lower_case(known)))
            return number;
    }
    throw Failure(Code::unknown_signal, "{} is no signal: give one such as TERM or 15",
                  quote(text));
}

} // namespace

int qdel(const pbs::Arguments& arguments) {
    refuse_options(arguments, "c", "Slurm forgets a finished job by itself");
    if (arguments.has('m'))
        warn({"-m is ignored: no message is sent"});
    const Context context;
    context.check_kill_delay("-W", kill_delay_in(arguments).value_or("0"));
    context.await_server(arguments.last('b').value_or("0"));
    const pbs::Words operands = arguments.all_operands();
    if (operands.size() != 1 || lower_case(operands[0]) != "all")
        return for_each_target(context, arguments, [&](const Target& target) {
            delete_job(context, target, arguments);
        });
    if (arguments.has('t'))
        throw Failure(Code::usage, "-t needs a whole array: name one in place of all");
    const pbs::Words own = own_living_jobs();
    return own.empty() ? 0 : for_each_operand(own, [&](const std::string& id) {
        try {
            delete_job(context, Target(context, id), arguments);
        } catch (const Failure& failure) {
            // It may have ended meanwhile.
            if (failure.code() != Code::wrong_state && failure.code() != Code::finished)
                throw;
        }
    });
}

int qhold(const pbs::Arguments& arguments) {
    return for_each_target(Context(), arguments, [&](const Target& target) {
        target.hold(arguments.last('h').value_or("u"));
    });
}

int qrls(const pbs::Arguments& arguments) {
    return for_each_target(Context(), arguments, [&](const Target& target) {
        target.release(arguments.last('h').value_or("u"));
    });
}

int qsig(const pbs::Arguments& arguments) {
    const std::string name = arguments.last('s').value_or("TERM");
    const int number = name == "suspend" || name == "resume" ? 0 : signal_number(name);
    return for_each_target(Context(), arguments, [&](const Target& target) {
        for (const pbs::Job& job : target.in_state(name == "resume" ? "S" : "R"))
            if (number == SIGKILL) // sent as it is, it would leave the output undelivered
                slurm::cancel(job.id.slurm_text());
            else if (number != 0)
                slurm::send_signal(job.id.slurm_text(), number);
            else
                (name == "resume" ? slurm::resume : slurm::suspend)(job.id.slurm_text());
    });
}

int qrerun(const pbs::Arguments& arguments) {
    refuse_options(arguments, "fm", "a job is rerun once its node has let go of it");
    return for_each_target(Context(), arguments, [&](const Target& target) {
        for (const pbs::Job& job : target.in_state("R")) {
            if (!job.rerunnable)
                throw Failure(Code::not_rerunnable);
            slurm::requeue(job.id.slurm_text());
        }
    });
}

} // namespace mortise::pbs::commands
