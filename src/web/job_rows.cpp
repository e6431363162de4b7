#include "web/job_rows.hpp"

#include "status/job_name.hpp"
#include "submit/record.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"
#include "why/trial.hpp"
#include "why/wording.hpp"

#include <nlohmann/json.hpp>

#include <utf8proc.h>

#include <algorithm>

namespace mortise::web {
namespace {

using namespace why;

constexpr std::size_t jobs_on_page = 100;

/// Alike in any letter case and composition. What is not UTF-8 is folded as ASCII.
std::string folded(const std::string& text) {
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> result(
        utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
    return result ? reinterpret_cast<const char*>(result.get()) : lower_case(text);
}

const char* stage_of(const Job& job) {
    return job.waits() ? "waiting" : job.is_active() ? "running" : "ended";
}

std::string state_text(const Job& job) {
    static const std::map<std::string, const char*> words{
        {"None", "just queued"},
        {"Priority", "behind others"},
        {"Resources", "waits for room"},
        {"ReqNodeNotAvail", "waits for a node"},
        {"BeginTime", "not due yet"},
        {"Dependency", "waits for a job"},
        {"JobArrayTaskLimit", "array limit"},
        {"DependencyNeverSatisfied", "can never start"},
        {"timeout", "out of time"},
        {"out_of_memory", "out of memory"},
        {"node_fail", "node failed"}};
    if (job.waits() && job.priority == 0 && !job.reason.starts_with("Dependency"))
        return read_funding(job.admin_comment).lacks_funds(job.restarts) ? "waits for funds"
                                                                         : "held";
    const std::string& word = job.waits() ? job.reason : job.state;
    return words.contains(word) ? words.at(word) : word;
}

/// Slurm leaves the start of its last run on a job that is requeued and held.
std::string time_text(const Job& job, Time now) {
    if (job.waits())
        return job.priority > 0 && job.start > now ? "starts " + clock_text(job.start, now) : "";
    return job.end > 0 && job.state != "suspended"
               ? (job.is_active() ? "until " : "ended ") + clock_text(job.end, now)
               : "";
}

std::string needs_text(const ClusterState& cluster, const Job& job) try {
    return request_text(trial_of(cluster, job).request);
} catch (const Error&) {
    return ""; // which must not hide other jobs
}

Json row_of(const ClusterState& cluster, const Job& job) {
    return {{"id", job.id},
            {"label", job.label},
            {"name", job.name.substr(0, longest_text)},
            {"comment", job.comment.substr(0, longest_text)},
            {"user", job.user},
            {"project", job.project},
            {"queue", job.request.queues},
            {"stage", stage_of(job)},
            {"state", state_text(job)},
            {"where", job.waits() ? needs_text(cluster, job) : job.nodes},
            {"time", time_text(job, cluster.snapshot().now)}};
}

bool passes(const Job& job, const JobFilter& filter) {
    return (filter.state.empty() || filter.state == stage_of(job)) &&
           (filter.user.empty() || filter.user == job.user) &&
           (filter.queue.empty() || is_among(job.request.queues, filter.queue));
}

/// With Slurm's own words for its state, and the nodes that a range stands for.
bool shows(const ClusterState& cluster, const Job& job,
           const std::vector<std::string_view>& words) {
    if (words.empty())
        return true;
    std::string text = job.waits() ? job.reason + " pending" : job.state;
    for (const Json& cell : row_of(cluster, job))
        if (cell.is_string())
            text.append(" ").append(cell.get_ref<const std::string&>());
    for (const Holding& holding : job.holdings)
        text.append(" ").append(holding.node);
    text = folded(text);
    return std::ranges::all_of(
        words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

} // namespace

Json jobs_of(const ClusterState& cluster, const JobFilter& filter) {
    const std::string search = folded(filter.search);
    const auto words = split(search, " ");
    const auto name = JobName::parse(search);
    // The job with that id, those that wait in their order, those that run, the latest to have
    // ended.
    std::vector<
        std::tuple<bool, int, Time, std::uint32_t, std::optional<std::uint32_t>, const Job*>>
        found;
    for (const Job& job : cluster.snapshot().jobs)
        if (const bool is_named = name && name->names(job);
            passes(job, filter) && (is_named || shows(cluster, job, words)))
            found.emplace_back(!is_named,
                               job.waits()       ? 0
                               : job.is_active() ? 1
                                                 : 2,
                               job.waits()       ? -Time{job.priority}
                               : job.is_active() ? 0
                                                 : -job.end,
                               job.array != 0 ? job.array : job.id, job.index, &job);
    std::ranges::sort(found);
    const std::size_t first = filter.offset < found.size() ? filter.offset : 0;
    Json jobs = Json::array();
    for (std::size_t position = first; position < std::min(found.size(), first + jobs_on_page);
         ++position)
        jobs.push_back(row_of(cluster, *std::get<const Job*>(found[position])));
    return {{"total", found.size()}, {"offset", first}, {"page", jobs_on_page}, {"jobs", jobs}};
}

} // namespace mortise::web
