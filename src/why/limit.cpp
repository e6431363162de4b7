#include "why/limit.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"
#include "why/wording.hpp"

namespace mortise::why {
namespace {

bool has(std::string_view reason, std::string_view part) {
    return reason.find(part) != std::string_view::npos;
}

std::string qos_of_queue(const Snapshot& snapshot, const Job& job) {
    const QueueRules* const rules = rules_for(snapshot.rules, job.request.queues);
    return rules != nullptr ? rules->qos : "";
}

Obstacle users_of(const LimitMet& limit, const Limits& limits, const Job& job,
                  const Snapshot& snapshot) {
    const std::set<std::string> accounts = accounts_under(limits, limit.account);
    Obstacle running{"limit"};
    std::vector<std::string> phrases;
    for (const Job& other : snapshot.jobs)
        if (other.is_active() && (!limit.is_of_user || other.user == job.user) &&
            (limit.qos.empty()
                 ? other.project == job.project ||
                       (!limit.is_of_user && accounts.contains(other.project))
                 : (other.qos == limit.qos || qos_of_queue(snapshot, other) == limit.qos) &&
                       (!has(job.reason, "PerAccount") || other.project == job.project))) {
            phrases.push_back(holder_text(other, snapshot.now));
            running.jobs.push_back(other.label);
        }
    running.text =
        limit.text + (phrases.empty() ? "" : "; these count against it: " + listed(phrases));
    return running;
}

} // namespace

void explain_limit(const ClusterState& cluster, const Sources& sources, Explanation& result) {
    const Job& job = *result.job;
    const std::string& reason = job.reason;
    const bool is_for_ever =
        has(reason, "PerJob") || has(reason, "PerNode") || reason.starts_with("QOSMin");
    const bool is_of_account = reason.starts_with("Assoc");
    result.cause = "limit";
    result.summary =
        fmt::format("{} a limit of {} ({})",
                    is_for_ever ? "It can never start: its size or time is outside" : "It waits at",
                    is_of_account ? "its project " + quote(job.project) : "a QOS", reason);
    try {
        const Limits limits = sources.limits(job.user);
        const auto limit = limit_behind(
            reason, limits,
            {job.project, job.request.queues, job.qos, qos_of_queue(cluster.snapshot(), job)});
        if (!limit)
            throw Error("Slurm does not show it to you");
        result.obstacles.push_back(is_for_ever ? Obstacle{"limit", "", limit->text}
                                               : users_of(*limit, limits, job, cluster.snapshot()));
    } catch (const Error& failure) {
        result.notes.push_back(fmt::format("The limit's value is not known: {}.", failure.what()));
    }
}

} // namespace mortise::why
