#include "pbs/core/queue_format.hpp"

#include "pbs/core/values.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <fmt/format.h>

namespace mortise::pbs {
namespace {

/// Jobs by their state.
class Tally {
public:
    /// Of one queue, or of all if it is empty.
    Tally(const std::vector<Job>& jobs, std::string_view queue) {
        for (const Job& job : jobs)
            if (queue.empty() || is_among(job.queue, queue))
                counts_[job.state] += or_one(job.waiting_members.size());
    }

    [[nodiscard]] std::uint64_t of(std::string_view states) const {
        std::uint64_t sum = 0;
        for (const auto& [state, count] : counts_)
            sum += states.find(state) != std::string_view::npos ? count : 0;
        return sum;
    }
    [[nodiscard]] std::uint64_t total() const { return of("QRSHWEC"); }

private:
    std::map<char, std::uint64_t> counts_;
};

std::string time_or(const std::optional<std::chrono::seconds>& time, std::string_view otherwise) {
    return time ? format_time(*time) : std::string(otherwise);
}

void add_counts(Report& report, const Tally& tally) {
    report.add("total_jobs", std::to_string(tally.total()));
    report.add(
        "state_count",
        fmt::format("Transit:0 Queued:{} Held:{} Waiting:{} Running:{} Exiting:{} Complete:{}",
                    tally.of("Q"), tally.of("H"), tally.of("W"), tally.of("RS"), tally.of("E"),
                    tally.of("C")));
}

std::string pro_counts(const Tally& tally) {
    return fmt::format("{:5} {:5} {:5} {:5} {:5} {:5}", tally.of("Q"), tally.of("RS"),
                       tally.of("H"), tally.of("W"), 0, tally.of("E"));
}

std::string pro_queue_table(const std::vector<QueueStatus>& queues, const std::vector<Job>& jobs) {
    std::string text =
        "Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
        "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----\n";
    for (const QueueStatus& status : queues) {
        const Tally tally(jobs, status.queue.name);
        text += fmt::format("{:<16} {:5} {:5} {:>3} {:>3} {} Exec\n", status.queue.name, 0,
                            tally.of("QHWRSE"), status.accepts_jobs ? "yes" : "no",
                            status.starts_jobs ? "yes" : "no", pro_counts(tally));
    }
    return text;
}

} // namespace

std::string queue_table(const std::vector<QueueStatus>& queues, const std::vector<Job>& jobs,
                        bool is_pro) {
    if (is_pro)
        return pro_queue_table(queues, jobs);
    std::string text =
        "Queue              Max    Tot   Ena   Str   Que   Run   Hld   Wat   Trn   Ext T   Cpt\n"
        "----------------   ---   ----    --    --   ---   ---   ---   ---   ---   --- -   ---\n";
    for (const QueueStatus& status : queues) {
        const Tally tally(jobs, status.queue.name);
        text += fmt::format("{:<16} {:5} {:6} {:>5} {:>5} {:5} {:5} {:5} {:5} {:5} {:5} E {:5}\n",
                            status.queue.name, 0, tally.total(), status.accepts_jobs ? "yes" : "no",
                            status.starts_jobs ? "yes" : "no", tally.of("Q"), tally.of("RS"),
                            tally.of("H"), tally.of("W"), 0, tally.of("E"), tally.of("C"));
    }
    return text;
}

std::string limits_table(const std::vector<QueueStatus>& queues, const std::vector<Job>& jobs,
                         const Server& server) {
    std::string text =
        fmt::format("\nserver: {}\n\n"
                    "Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n"
                    "---------------- ------ -------- -------- ----  --- --- --  -----\n",
                    server.name());
    std::uint64_t running = 0;
    std::uint64_t queued = 0;
    for (const QueueStatus& status : queues) {
        const Tally tally(jobs, status.queue.name);
        text += fmt::format("{:<16.16}   --      --    {:>8}   --  {:3} {:3} --   {} {}\n",
                            status.queue.name, time_or(status.queue.max_walltime, "--   "),
                            tally.of("RSE"), tally.of("QHW"), status.accepts_jobs ? 'E' : 'D',
                            status.starts_jobs ? 'R' : 'S');
        running += tally.of("RSE");
        queued += tally.of("QHW");
    }
    return text + fmt::format("{0:47}----- -----\n{0:47}{1:5} {2:5}\n", "", running, queued);
}

std::string server_table(const std::vector<Job>& jobs, const Server& server, bool is_pro) {
    const Tally tally(jobs, "");
    if (is_pro)
        return fmt::format(
            "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
            "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n"
            "{:<16} {:5} {:5} {} Active\n",
            server.name(), 0, tally.of("QHWRSE"), pro_counts(tally));
    return fmt::format(
        "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext   Com Status    \n"
        "----------------   ---   ---   ---   ---   ---   ---   ---   ---   --- ----------\n"
        "{:<16} {:5} {:5} {:5} {:5} {:5} {:5} {:5} {:5} {:5} Active    \n",
        server.name(), 0, tally.total(), tally.of("Q"), tally.of("RS"), tally.of("H"),
        tally.of("W"), 0, tally.of("E"), tally.of("C"));
}

Report report_on(const QueueStatus& status, const std::vector<Job>& jobs) {
    Report report{status.queue.name};
    report.add("queue_type", "Execution");
    add_counts(report, Tally(jobs, status.queue.name));
    report.add("resources_max.walltime", time_or(status.queue.max_walltime, ""));
    report.add("resources_default.walltime", time_or(status.queue.default_walltime, ""));
    report.add("enabled", status.accepts_jobs ? "True" : "False");
    report.add("started", status.starts_jobs ? "True" : "False");
    return report;
}

Report report_on(const Server& server, std::string_view default_queue,
                 const std::vector<Job>& jobs) {
    Report report{server.name()};
    report.add("server_state", "Active");
    add_counts(report, Tally(jobs, ""));
    report.add("default_queue", std::string(default_queue));
    return report;
}

} // namespace mortise::pbs
