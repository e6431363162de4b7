// qstat and qselect.
#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/core/job_format.hpp"
#include "pbs/core/job_script.hpp"
#include "pbs/core/selection.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/nodes.hpp"
#include "util/strings.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace mortise::pbs::commands {
namespace {

using pbs::Job;

void print(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
}

/// A listing for one user costs the controller only that user's jobs.
std::vector<Job> load_jobs(const pbs::Arguments& arguments, slurm::Detail detail) {
    const passwd* user =
        arguments.has('u') ? getpwnam(arguments.last('u').value_or("").c_str()) : nullptr;
    return user != nullptr ? slurm::jobs_of_user(user->pw_uid, detail) : slurm::all_jobs(detail);
}

/// Empty for the whole server.
std::set<std::string> queue_names_at(Context& context, const std::string& destination) {
    std::set<std::string> names;
    if (!destination.empty() && destination != "@" + context.server().name())
        for (const Queue& queue : context.queues_at(destination))
            names.insert(queue.name);
    return names;
}

std::vector<Job> jobs_at(Context& context, const std::string& destination,
                         const pbs::Arguments& arguments, slurm::Detail detail) {
    const std::set<std::string> queues = queue_names_at(context, destination);
    std::vector<Job> jobs = load_jobs(arguments, detail);
    if (!queues.empty())
        std::erase_if(jobs, [&](const Job& job) {
            return std::ranges::none_of(split(job.queue, ","), [&](std::string_view queue) {
                return queues.contains(std::string(queue));
            });
        });
    return jobs;
}

/// They may be secrets, and each costs a call, so they are fetched for a named job of one's own.
Environment listed_variables_of(const Job& job) {
    try {
        if (job.uid == getuid() && pbs::is_from_qsub(job.command))
            return pbs::unseal(slurm::script_of(job)).listed;
    } catch (const Error&) {
        // Slurm drops the script some time after the job has ended.
    }
    return {};
}

class JobListing {
public:
    JobListing(Context& context, const pbs::Arguments& arguments)
        : context_(context), arguments_(arguments), users_(arguments.last('u')),
          is_xml_(arguments.has('x')), is_full_(arguments.has('f') || is_xml_),
          is_wide_(std::ranges::any_of(std::string_view("ainrsu"),
                                       [&](char letter) { return arguments.has(letter); })),
          layout_{arguments.has('n'), arguments.has('s'), arguments.has('1')} {
        if (layout_.on_one_line && !is_full_ && !layout_.with_hosts)
            throw pbs::Failure(pbs::Code::usage, "-1 needs -n or -f");
        if (arguments.has('r') != arguments.has('i'))
            states_ = arguments.has('r') ? "RS" : "QHW";
        if (arguments.has('c'))
            std::erase(states_, 'C');
    }

    int show(const pbs::Words& operands) {
        const int code =
            for_each_operand(operands, [&](const std::string& operand) { show_one(operand); });
        if (is_xml_ && (has_begun_ || code == 0)) {
            begin();
            print("</Data>\n");
        }
        return code;
    }

private:
    void show_one(const std::string& operand) {
        const auto detail =
            is_full_ || layout_.with_hosts ? slurm::Detail::full : slurm::Detail::brief;
        const auto id = pbs::looks_like_id(operand)
                            ? std::optional(context_.server().parse_id(operand))
                            : std::nullopt;
        std::vector<Job> jobs =
            id ? slurm::records_of(*id, detail) : jobs_at(context_, operand, arguments_, detail);
        jobs = arguments_.has('t') || (id && id->index) ? pbs::unfold_arrays(std::move(jobs))
                                                        : pbs::fold_arrays(std::move(jobs));
        const Environment listed =
            id && is_full_ ? listed_variables_of(jobs.front()) : Environment{};
        for (const Job& job : jobs)
            if (job.is_in(states_) && (!users_ || pbs::is_among_users(job, *users_))) {
                begin();
                print(entry(job, listed));
            }
    }

    void begin() {
        if (std::exchange(has_begun_, true))
            return;
        if (is_xml_)
            print("<?xml version=\"1.0\"?>\n<Data>");
        else if (!is_full_)
            print(is_wide_ ? pbs::wide_heading(context_.server())
                           : std::string(pbs::short_heading()));
    }

    [[nodiscard]] std::string entry(const Job& job, const Environment& listed) const {
        const pbs::Server& server = context_.server();
        if (!is_full_)
            return is_wide_ ? pbs::wide_row(job, server, layout_) : pbs::short_row(job, server);
        const pbs::Report report = pbs::report_on(job, server, listed);
        return is_xml_ ? pbs::format_xml("Job", "Job_Id", report)
                       : pbs::format_full("Job Id", report, !layout_.on_one_line);
    }

    Context& context_;
    const pbs::Arguments& arguments_;
    std::optional<std::string> users_;
    bool is_xml_;
    bool is_full_;
    bool is_wide_;
    pbs::WideLayout layout_;
    std::string states_ = "QHWRSEC";
    bool has_begun_ = false;
};

int show_queues(Context& context, const pbs::Arguments& arguments, const pbs::Words& operands) {
    const std::vector<pbs::QueueStatus> all = slurm::all_queues();
    std::vector<pbs::QueueStatus> queues;
    const int code = for_each_operand(operands, [&](const std::string& operand) {
        const std::set<std::string> names = queue_names_at(
            context, arguments.has('B') && !operand.empty() ? "@" + operand : operand);
        std::ranges::copy_if(all, std::back_inserter(queues), [&](const pbs::QueueStatus& status) {
            return names.empty() || names.contains(status.queue.name);
        });
    });
    if (queues.empty())
        return code;
    const std::vector<Job> jobs = slurm::all_jobs(slurm::Detail::brief);
    const pbs::Server& server = context.server();
    const bool wraps = !arguments.has('1');
    if (arguments.has('B'))
        print(arguments.has('f')
                  ? pbs::format_full("Server", pbs::report_on(server, queues[0].queue.name, jobs),
                                     wraps)
                  : pbs::server_table(jobs, server));
    else if (arguments.has('q'))
        print(pbs::limits_table(queues, jobs, server));
    else if (!arguments.has('f'))
        print(pbs::queue_table(queues, jobs));
    else
        for (const pbs::QueueStatus& status : queues)
            print(pbs::format_full("Queue", pbs::report_on(status, jobs), wraps));
    return code;
}

} // namespace

int qstat(const pbs::Arguments& arguments) {
    refuse_options(arguments, "CEGlMpRW", "-f shows all that is known of a job");
    Context context;
    pbs::Words operands = arguments.all_operands();
    if (operands.empty())
        operands.emplace_back();
    if (!arguments.has('Q') && !arguments.has('q') && !arguments.has('B'))
        return JobListing(context, arguments).show(operands);
    refuse_options(arguments, "x", "only jobs and nodes are shown as XML");
    return show_queues(context, arguments, operands);
}

int qselect(const pbs::Arguments& arguments) {
    if (const pbs::Words operands = arguments.all_operands(); !operands.empty())
        throw pbs::Failure(pbs::Code::usage, "{} belongs to no option", quote(operands[0]));
    std::vector<pbs::JobTest> tests;
    for (const pbs::Option& option : arguments.options)
        if (option.letter != 'q')
            tests.push_back(pbs::test_for(option, std::time(nullptr)));
    Context context;
    for (const Job& job : pbs::unfold_arrays(
             jobs_at(context, arguments.last('q').value_or(""), arguments, slurm::Detail::brief)))
        if (std::ranges::all_of(tests, [&](const pbs::JobTest& test) { return test(job); }))
            print(context.server().full_id(job.id) + "\n");
    return 0;
}

} // namespace mortise::pbs::commands
