#include "why/explanation.hpp"

#include "budget/pricing/max_cost.hpp"
#include "submit/record.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"
#include "why/obstacles.hpp"
#include "why/remedy.hpp"
#include "why/wording.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace mortise::why {
namespace {

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

class Explainer {
public:
    Explainer(const ClusterState& cluster, const Job& job, const Overdrafts& overdrafts)
        : cluster_(&cluster), job_(&job), overdrafts_(&overdrafts),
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

    bool suggest(const char* text, const std::string& verb, const std::string& change = "") {
        result_.remedy = {text, fmt::format("scontrol {}{}{}", verb, scontrol_name(*job_), change)};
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

    /// Empty if none is.
    std::string overdrawn_pools() {
        try {
            return listed((*overdrafts_)(job_->project));
        } catch (const Error& failure) {
            result_.notes.push_back(fmt::format("Its budgets cannot be read: {}.", failure.what()));
            return "";
        }
    }

    bool explain_hold() {
        const Job& job = *job_;
        if (job.priority != 0 || job.reason.starts_with("Dependency"))
            return false;
        if (read_record(job.admin_comment).funding.lacks_funds(job.restarts)) {
            if (const std::string pools = overdrawn_pools(); !pools.empty())
                result_.obstacles.push_back({"budget", "", pools});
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
        return say("dependency", job_->reason == "Dependency"
                                     ? "It waits for other jobs"
                                     : "It waits for something that can no longer happen") &&
               suggest("Drop the dependency.", "update job=", " Dependency=");
    }

    bool explain_limit() {
        const std::string& reason = job_->reason;
        const bool of_qos = !reason.starts_with("Assoc");
        const std::string owner =
            of_qos ? "its QOS " + quote(job_->qos) : "its project " + quote(job_->project);
        if (contains(reason, "PerJob") || contains(reason, "PerNode") ||
            contains(reason, "MinCpu") || reason.starts_with("QOSMin"))
            return say(
                "limit",
                fmt::format("It can never start: its size or time is outside a limit of {} ({})",
                            owner, reason));
        Obstacle running{"limit"};
        std::vector<std::string> phrases;
        for (const Job& other : cluster_->snapshot().jobs)
            if (other.is_active() && (!of_qos || other.qos == job_->qos) &&
                ((of_qos && !contains(reason, "Account")) || other.project == job_->project) &&
                (contains(reason, "Grp") || contains(reason, "Account") ||
                 other.user == job_->user)) {
                phrases.push_back(holder_text(other, now_));
                running.jobs.push_back(other.label);
            }
        running.text = "these count against it: " + listed(phrases);
        if (!phrases.empty())
            result_.obstacles.push_back(running);
        result_.notes.emplace_back(
            "The limit's value is not known here: `sacctmgr show` lists it.");
        return say("limit", fmt::format("It waits at a limit of {} ({})", owner, reason));
    }

    bool explain_queue_limit() {
        for (const QueueSettings& queue : cluster_->snapshot().queues)
            if (job_->reason == "PartitionTimeLimit" && queue.name == job_->request.queues &&
                queue.max_minutes > 0)
                suggest("Give it the queue's limit.", "update job=",
                        " TimeLimit=" + format_duration(std::chrono::minutes(queue.max_minutes)));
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
                "Lift that limit.",
                fmt::format("scontrol update job={} ArrayTaskThrottle=0", job_->array)};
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
            reason.starts_with("Assoc") || reason.starts_with("Max"))
            return explain_limit();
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
            if (const std::string pools = overdrawn_pools(); !pools.empty())
                result_.obstacles.push_back(
                    {"budget", "", "it is behind all other jobs, because " + pools});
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
        const auto anew = resubmission_of(*cluster_, *job_);
        result_.remedy = smallest_change(start_check, *job_, trial, anew);
        if (!result_.remedy)
            result_.notes.emplace_back(anew ? "No smaller request would start now."
                                            : "The job has no record of what its user asked for, "
                                              "so no smaller request was tried.");
        else if (const Job* rival = result_.remedy->command.empty() ? start_check.rival() : nullptr)
            result_.remedy->text += fmt::format(" Job {} may take that room first.", rival->label);
    }

    const ClusterState* cluster_;
    const Job* job_;
    const Overdrafts* overdrafts_;
    Time now_;
    Explanation result_;
};

} // namespace

Explanation explain(const ClusterState& cluster, const Job& job, const Overdrafts& overdrafts) {
    return Explainer(cluster, job, overdrafts).take();
}

} // namespace mortise::why
