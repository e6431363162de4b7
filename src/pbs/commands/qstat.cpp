// qstat and qselect.
#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/core/job_format.hpp"
#include "pbs/core/job_script.hpp"
#include "pbs/core/json_format.hpp"
#include "pbs/core/pro_format.hpp"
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

/// PBS Pro lists finished jobs only with -x, or with -H those alone. -J leaves only arrays.
bool pro_lists(const Job& job, const pbs::Arguments& arguments) {
    const char state = pro_state(job);
    return (arguments.has('H') ? job.state == 'C' : state != 'F' || arguments.has('x')) &&
           (!arguments.has('J') || job.id.is_array);
}

class JobListing {
public:
    JobListing(Context& context, const pbs::Arguments& arguments)
        : context_(context), arguments_(arguments), users_(arguments.last('u')),
          is_pro_(speaks_pro() || arguments.has_any("FHJTw")),
          is_xml_(!is_pro_ && arguments.has('x')),
          is_full_(arguments.has_any("fF") || is_xml_), layout_{arguments.has_any("ainrsuHT"),
                                                                arguments.has('w'),
                                                                arguments.has('T'),
                                                                {arguments.has('n'),
                                                                 arguments.has('s'),
                                                                 arguments.has('1')}} {
        if (arguments.has('1') && !is_full_ && !arguments.has('n') &&
            !(is_pro_ && arguments.has('s')))
            throw pbs::Failure(pbs::Code::usage, "-1 needs -n or -f");
        if (wants_json(arguments))
            json_.emplace("Jobs", context.server().name());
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
        if (json_)
            print(json_->end());
        return code;
    }

private:
    void show_one(const std::string& operand) {
        const auto detail =
            is_full_ || layout_.below.with_hosts ? slurm::Detail::full : slurm::Detail::brief;
        const auto id = pbs::looks_like_id(operand)
                            ? std::optional(context_.server().parse_id(operand))
                            : std::nullopt;
        const std::vector<Job> jobs = arranged(id ? slurm::records_of(*id, detail)
                                                  : jobs_at(context_, operand, arguments_, detail),
                                               id && id->index);
        if (id && speaks_pro() && pro_state(jobs.front()) == 'F' && !arguments_.has_any("xH"))
            throw pbs::Failure(pbs::Code::finished);
        const Environment listed =
            id && is_full_ ? listed_variables_of(jobs.front()) : Environment{};
        for (const Job& job : jobs)
            if (job.is_in(states_) && (!users_ || pbs::is_among_users(job, *users_)) &&
                (!is_pro_ || (id && !arguments_.has_any("HJ")) || pro_lists(job, arguments_))) {
                begin();
                print(entry(job, listed));
            }
    }

    /// With -t, PBS Pro lists an array before its members, unless -J asks for those alone.
    [[nodiscard]] std::vector<Job> arranged(std::vector<Job> jobs, bool names_member) const {
        if (!arguments_.has('t') && !names_member)
            return pbs::fold_arrays(std::move(jobs));
        if (!is_pro_ || names_member || arguments_.has('J'))
            return pbs::unfold_arrays(std::move(jobs));
        std::vector<Job> all = pbs::fold_arrays(jobs);
        std::set<std::uint32_t> hidden;
        for (const Job& job : all)
            if (job.state == 'C' && !arguments_.has_any("xH"))
                hidden.insert(job.id.number);
        for (Job& member : pbs::unfold_arrays(std::move(jobs)))
            if (member.id.is_array && !hidden.contains(member.id.number))
                all.push_back(std::move(member));
        std::ranges::sort(all, {}, &Job::id);
        return all;
    }

    void begin() {
        if (std::exchange(has_begun_, true))
            return;
        if (is_xml_)
            print("<?xml version=\"1.0\"?>\n<Data>");
        else if (!is_full_ && is_pro_)
            print(pro_heading(context_.server(), layout_));
        else if (!is_full_)
            print(layout_.is_long ? pbs::wide_heading(context_.server())
                                  : std::string(pbs::short_heading()));
    }

    [[nodiscard]] std::string entry(const Job& job, const Environment& listed) {
        const pbs::Server& server = context_.server();
        if (!is_full_ && is_pro_)
            return pro_row(job, server, layout_);
        if (!is_full_)
            return layout_.is_long ? pbs::wide_row(job, server, layout_.below)
                                   : pbs::short_row(job, server);
        const pbs::Report report =
            is_pro_ ? pro_report_on(job, server, listed) : pbs::report_on(job, server, listed);
        if (json_)
            return json_->next(report);
        return is_xml_ ? pbs::format_xml("Job", "Job_Id", report)
                       : pbs::format_full("Job Id", report, !arguments_.has_any("1w"));
    }

    Context& context_;
    const pbs::Arguments& arguments_;
    std::optional<std::string> users_;
    bool is_pro_; ///< also for an option that only PBS Pro has
    bool is_xml_;
    bool is_full_;
    ProLayout layout_;
    std::optional<JsonList> json_;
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
    const bool wraps = !arguments.has_any("1w");
    if (wants_json(arguments)) {
        JsonList list(arguments.has('B') ? "Server" : "Queue", server.name());
        if (arguments.has('B'))
            print(list.next(pbs::report_on(server, queues[0].queue.name, jobs)));
        else
            for (const pbs::QueueStatus& status : queues)
                print(list.next(pbs::report_on(status, jobs)));
        print(list.end());
    } else if (arguments.has('B'))
        print(arguments.has('f')
                  ? pbs::format_full("Server", pbs::report_on(server, queues[0].queue.name, jobs),
                                     wraps)
                  : pbs::server_table(jobs, server, speaks_pro()));
    else if (arguments.has('q'))
        print(pbs::limits_table(queues, jobs, server));
    else if (!arguments.has('f'))
        print(pbs::queue_table(queues, jobs, speaks_pro()));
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
        if (std::string_view("qxHJT").find(option.letter) == std::string_view::npos)
            tests.push_back(pbs::test_for(option, std::time(nullptr)));
    Context context;
    const bool is_pro = speaks_pro() || arguments.has_any("xHJT");
    if (is_pro)
        tests.emplace_back([&](const Job& job) { return pro_lists(job, arguments); });
    const auto arrange = is_pro && !arguments.has('T') ? pbs::fold_arrays : pbs::unfold_arrays;
    for (const Job& job : arrange(
             jobs_at(context, arguments.last('q').value_or(""), arguments, slurm::Detail::brief)))
        if (std::ranges::all_of(tests, [&](const pbs::JobTest& test) { return test(job); }))
            print(context.server().full_id(job.id) + "\n");
    return 0;
}

} // namespace mortise::pbs::commands
