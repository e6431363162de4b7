#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/core/pro_format.hpp"
#include "pbs/slurm/jobs.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

#include <fmt/chrono.h>

namespace mortise::pbs::commands {
namespace {

void trace(const Job& job, const Server& server) {
    const Report report =
        speaks_pro() ? pro_report_on(job, server, {}) : report_on(job, server, {});
    const auto listed = [&](std::initializer_list<std::string_view> starts) {
        Words items;
        for (const Report::Entry& entry : report.entries)
            for (const std::string_view start : starts)
                if (lower_case(entry.name).starts_with(start))
                    items.push_back(fmt::format("{}={}", entry.name, text_of(entry)));
        return joined(items, " ");
    };
    const auto tell = [](std::time_t when, const std::string& text) {
        if (when != 0)
            fmt::print("{:%m/%d/%Y %H:%M:%S}  S    {}\n", local_time(when), printable(text));
    };
    fmt::print("\nJob: {}\n\n", report.subject);
    tell(job.submitted, fmt::format("Job Queued at request of {}@{}, job name = {}, queue = {}",
                                    job.user, job.submit_host, job.name, job.queue));
    tell(job.submitted, listed({"resource_list."}));
    if (job.reruns > 0)
        tell(job.submitted, "Job requeued " + counted(job.reruns, "time"));
    if (!job.reason.empty())
        tell(std::time(nullptr), comment_on(job));
    tell(job.started, "Job Run on " + listed({"exec_host"}));
    tell(job.ended, listed({"exit_status", "resources_used."}));
}

} // namespace

int tracejob(const Arguments& arguments) {
    const Context context;
    return for_each_operand(arguments.all_operands(), [&](const std::string& operand) {
        const JobId id = context.server().parse_id(operand);
        const std::vector<Job> jobs = Context::find(id);
        if (jobs.empty())
            throw Failure(Code::unknown_job,
                          "slurmctld no longer knows it: try sacct -D -j {}, for", id.slurm_text());
        for (const Job& job : unfold_arrays(slurm::records_of(id, slurm::Detail::full)))
            trace(job, context.server());
    });
}

} // namespace mortise::pbs::commands
