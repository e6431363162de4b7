#include "why/explanation.hpp"

#include "budget/pricing/max_cost.hpp"
#include "submit/record.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"
#include "why/knobs.hpp"
#include "why/limit.hpp"
#include "why/obstacles.hpp"
#include "why/remedy.hpp"
#include "why/wording.hpp"

#include <algorithm>

namespace mortise::why {
namespace {

class Explainer {
public:
    Explainer(const ClusterState& cluster, const Job& job, const Sources& sources)
        : cluster_(&cluster), job_(&job), sources_(&sources),
          now_(cluster.snapshot().now), result_{.job = &job} {}

    Explanation take() {
        if (!job_->waits())
            explain_run();
        else if (!explain_hold() && !explain_rule())
            explain_room(trial_of(*cluster_, *job_));
        if (job_->waits())
            add_needs(trial_of(*cluster_, *job_));
        return std::move(result_);
    }

private:
    bool say(const char* cause, std::string summary) {
        result_.cause = cause;
        result_.summary = std::move(summary);
        return true;
    }

    bool suggest(const char* text, const std::string& verb, const std::string& change = "",
                 std::string_view warning = "") {
        result_.remedy = {.text = text,
                          .command =
                              fmt::format("scontrol {}{}{}", verb, scontrol_name(*job_), change),
                          .warning = std::string(warning)};
        return true;
    }

    void add_needs(const TrialRequest& trial) {
        const bool has_limit = trial.minutes < static_cast<std::uint64_t>(longest_limit.count());
        result_.needs = fmt::format(
            "{}, in queue {}, {}", request_text(trial.request), trial.request.queues,
            has_limit ? "for up to " + format_duration(std::chrono::minutes(trial.minutes))
                      : "with no time limit");
    }

    void explain_run() {
        const Job& job = *job_;
        const std::string how = job.signal != 0 ? fmt::format("by signal {}", job.signal)
                                                : fmt::format("with status {}", job.exit_status);
        const std::map<std::string, std::string> ends{
            {"completed", "It ended well"},          {"cancelled", "It was cancelled"},
            {"failed", "It ended " + how},           {"timeout", "It ran out of time"},
            {"node_fail", "A node failed under it"}, {"out_of_memory", "It ran out of memory"},
            {"preempted", "It was preempted"}};
        const auto noted = read_record(job.admin_comment).failure;
        const std::string failure = noted && noted->restarts == job.restarts ? noted->text : "";
        if (!failure.empty() && job.state == "failed")
            say("image", "Its image did not load: " + failure);
        else if (job.runs())
            say("running", fmt::format("It does not wait: it has had {} since {}{}", job.nodes,
                                       clock_text(job.start, now_),
                                       job.state == "running" ? "" : ", and is suspended"));
        else
            say("ended", fmt::format("{} at {}",
                                     ends.contains(job.state) ? ends.at(job.state)
                                                              : "It ended as " + job.state,
                                     clock_text(job.end, now_)));
        if (failure.empty() && job.state == "failed")
            result_.notes.emplace_back(
                "Mortise has noted no failure of its own. The job's output may say more.");
        if (!failure.empty() && job.state != "failed")
            result_.notes.push_back(fmt::format("An image did not load for it: {}.", failure));
    }

    /// Adds an obstacle for each. False if the budgets cannot be read.
    bool add_overdrawn_pools(const std::string& lead = "") {
        try {
            for (const std::string& phrase : sources_->overdrafts(*job_))
                result_.obstacles.push_back({"budget", "", lead + phrase});
            return true;
        } catch (const Error& failure) {
            result_.notes.push_back(fmt::format("Its budgets cannot be read: {}.", failure.what()));
            return false;
        }
    }

    bool explain_hold() {
        const Job& job = *job_;
        if (job.priority != 0 || job.reason.starts_with("Dependency"))
            return false;
        if (read_funding(job.admin_comment).lacks_funds(job.restarts)) {
            if (!add_overdrawn_pools())
                return say("budget", "It is held until mortised finds funds for it");
            result_.remedy = {"It is released as soon as there are funds: see `mortise holds` for "
                              "the jobs that have them, or ask for a grant."};
            return say("budget", fmt::format("It is held, because project {} cannot pay for it now",
                                             quote(job.project)));
        }
        if (job.reason == "JobHeldAdmin" && job.detail.empty())
            return say("hold", "An administrator has held it") &&
                   suggest("Only an administrator can release it.", "release ");
        if (job.reason == "JobHeldUser" && job.detail.empty())
            return say("hold", "It is held, at its user's wish") &&
                   suggest("Release it.", "release ");
        if (job.reason.starts_with("JobH")) // any other cause would still be there after a release
            suggest("Release it.", "release ");
        return say("hold", "Slurm has held it: " + (job.detail.empty() ? job.reason : job.detail));
    }

    bool explain_dependency() {
        for (const std::string_view entry : split(job_->dependency, ",?")) {
            const auto fields = split(entry, ":(+");
            Obstacle obstacle{"dependency", "",
                              fields.size() < 2 || fields[0] == "singleton"
                                  ? "an earlier job of the same name and user must end"
                                  : std::string(entry)};
            try {
                const Job& other = cluster_->find_job(
                    fields.size() < 2 ? "" : fields[1].substr(0, fields[1].find("_*")));
                obstacle.text = fmt::format("{} job {} ({}), which is {}{}", fields[0], other.label,
                                            quote(other.name), other.state,
                                            other.is_active() && other.end > 0
                                                ? " until " + clock_text(other.end, now_)
                                                : "");
                obstacle.jobs = {other.label};
            } catch (const Error&) { // it has been forgotten, or is another user's
            }
            result_.obstacles.push_back(obstacle);
        }
        if (job_->reason == "Dependency")
            return say("dependency", "It waits for other jobs");
        return say("dependency", "It waits for something that can no longer happen") &&
               suggest("Cancel it, or drop the dependency.", "update job=", " Dependency=",
                       "It would then run without what it has waited for.");
    }

    bool explain_queue_limit() {
        const std::uint64_t most =
            settings_for(cluster_->snapshot().queues, job_->request.queues).max_minutes;
        if (const std::string time = format_duration(std::chrono::minutes(most));
            job_->reason == "PartitionTimeLimit" && most > 0) {
            result_.obstacles.push_back({"limit", "", "the queue has MaxTime=" + time});
            const auto wish = wish_of(*cluster_, *job_);
            const auto moved =
                wish ? best_move(StartCheck(*cluster_, *job_), *job_, *wish, *sources_)
                     : std::nullopt;
            if (result_.remedy = moved; !moved)
                suggest("Give it the queue's limit.", "update job=", " TimeLimit=" + time,
                        harm_of_less_time);
        }
        return say("limit", fmt::format("It asks for more than {} allows ({})",
                                        job_->request.queues, job_->reason));
    }

    /// Slurm does not look for room while one of these is in the way.
    bool explain_rule() {
        const std::string& reason = job_->reason;
        if (reason.starts_with("Dependency"))
            return explain_dependency();
        if (reason == "BeginTime")
            return say("time",
                       fmt::format("It may not start before {}",
                                   clock_text(std::max(job_->eligible, job_->start), now_))) &&
                   suggest("Let it start now.", "update job=", " StartTime=now");
        if (reason == "JobArrayTaskLimit") {
            result_.remedy = {
                .text = "Lift that limit.",
                .command = fmt::format("scontrol update job={} ArrayTaskThrottle=0", job_->array),
                .warning = "All its members may then run at once."};
            return say("limit", "As many members of its array run as the array allows");
        }
        if (reason == "PartitionDown" || reason == "PartitionInactive")
            return say("queue", fmt::format("{} has been stopped by an administrator",
                                            job_->request.queues));
        if (reason.starts_with("Partition") || reason == "MaxMemPerLimit")
            return explain_queue_limit();
        if (reason == "QOSNotAllowed" || reason == "AccountNotAllowed")
            return say("limit", fmt::format("{} does not take its QOS or project ({})",
                                            job_->request.queues, reason));
        if ((reason.starts_with("QOS") && reason != "QOSUsageThreshold") ||
            reason.starts_with("Assoc") || reason.starts_with("Max")) {
            explain_limit(*cluster_, *sources_, result_);
            return true;
        }
        for (const Reservation& reservation : cluster_->snapshot().reservations)
            if (reservation.name == job_->reservation && reservation.start > now_)
                return say("reservation",
                           fmt::format("Its reservation {} begins at {}", quote(reservation.name),
                                       clock_text(reservation.start, now_)));
        if (reason == "Licenses")
            return say("limit", "It waits for licences: see `scontrol show licenses`");
        return !is_in_line(*job_) && reason != "Reservation" &&
               cannot_tell("it does not know that reason");
    }

    bool cannot_tell(const std::string& because) {
        return say("unknown",
                   fmt::format("Slurm says {}. Mortise cannot tell more: {}",
                               quote(job_->detail.empty() ? job_->reason : job_->detail), because));
    }

    void explain_room(const TrialRequest& trial) try {
        const auto queues = cluster_->index().queues(trial.request.queues);
        if (cluster_->snapshot().hides_nodes || std::ranges::count(queues, nullptr) > 0) {
            cannot_tell(cluster_->snapshot().hides_nodes ? "you may not see the nodes"
                                                         : "its queue is not in the site file");
            return;
        }
        const StartCheck start_check(*cluster_, *job_);
        if (start_check.starts(trial))
            explain_turn();
        else
            explain_obstacles(start_check, trial);
        if (job_->start > now_ && !job_->nodes.empty())
            result_.notes.push_back(fmt::format("Slurm plans to start it at {}, on {}.",
                                                clock_text(job_->start, now_), job_->nodes));
        if (cluster_->site().has_budgets() && job_->site_factor < 0)
            add_overdrawn_pools("it is behind all other jobs, because ");
        if (cluster_->snapshot().hides_jobs)
            result_.notes.emplace_back("Jobs are private here. It cannot tell where those that you "
                                       "may not see run, or whether they are ahead.");
        if (cluster_->snapshot().hides_reservations)
            result_.notes.emplace_back(
                "Reservations are private here, and one that you may not see could be in the way.");
    } catch (const Error& failure) {
        cannot_tell(failure.what());
    }

    void explain_turn() {
        if (job_->reason == "None" || job_->reason == "Priority")
            say("turn", "There is room for it now, and Slurm has yet to reach it");
        else
            cannot_tell("it sees room, so the job may wait for something that the site file does "
                        "not describe, or may be about to start");
    }

    void explain_obstacles(const StartCheck& start_check, const TrialRequest& trial) {
        Survey found = survey(start_check, trial);
        if (found.obstacles.empty()) {
            cannot_tell(found.nodes == 0 ? "it sees no node that could ever run the job"
                                         : "it sees nothing in the way on any one node");
            return;
        }
        const std::map<std::string, const char*> subjects{
            {"block", "blocks"},
            {"device", "devices"},
            {"cores", "cores"},
            {"memory", "memory"},
            {"kept", "more than is left beside what is kept for idle devices"},
            {"node", "a node that is out of service"},
            {"card", "a sick card"},
            {"reservation", "a reservation to end"},
            {"priority", "a job that is ahead"}};
        const std::string cause = found.obstacles.front().cause;
        say(cause.c_str(), fmt::format("It waits for {}", subjects.at(cause)));
        result_.obstacles = std::move(found.obstacles);
        if (found.nodes > found.shown)
            result_.notes.push_back(fmt::format(
                "Of the {} that could run it, {} {} room.", counted(found.nodes, "node"),
                found.ready == 0 ? "none" : std::to_string(found.ready),
                found.ready > 1 ? "have" : "has"));
        const auto wish = wish_of(*cluster_, *job_);
        result_.remedy = wish ? best_change(start_check, *job_, *wish, *sources_) : std::nullopt;
        if (!result_.remedy)
            result_.notes.emplace_back(
                wish ? "No change that it is likely to survive would start it now."
                     : "The job has no record of what its user asked for, "
                       "so no change was tried.");
        else if (const Job* rival = start_check.rival();
                 rival != nullptr &&
                 (result_.remedy->command.empty() || rival->priority > job_->priority))
            result_.remedy->text += fmt::format(" Job {} may take that room first.", rival->label);
    }

    const ClusterState* cluster_;
    const Job* job_;
    const Sources* sources_;
    Time now_;
    Explanation result_;
};

} // namespace

Explanation explain(const ClusterState& cluster, const Job& job, const Sources& sources) {
    return Explainer(cluster, job, sources).take();
}

} // namespace mortise::why
