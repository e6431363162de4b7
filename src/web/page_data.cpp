#include "web/page_data.hpp"

#include "util/strings.hpp"
#include "why/trial.hpp"
#include "why/wording.hpp"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace mortise::web {
namespace {

using namespace why;

constexpr std::size_t jobs_on_page = 100;
constexpr std::size_t longest_text = 200;

class MapWriter {
public:
    explicit MapWriter(const ClusterState& cluster) {
        for (const CardUse& card : cluster.cards()) {
            const fpga::CardReport& report = card.report;
            if (!report.fault.empty())
                sick_.emplace(card.node, card.index);
            const Shell& shell = report.card.shell;
            cards_.push_back(
                {{"node", card.node},
                 {"index", card.index},
                 {"pci", report.card.pci},
                 {"type", report.card.type},
                 {"shell", shell.platform.empty() ? shell.text() : shell.platform},
                 {"image", report.shown_image()},
                 {"temperature", report.temperature ? Json(*report.temperature) : Json()},
                 {"fault", report.fault},
                 {"job", holder(card.holder)}});
        }
        for (const NodeUse& node : cluster.nodes()) {
            Json sockets = Json::array();
            for (const BlockUse& block : node.blocks)
                sockets.push_back(socket_of(node, block));
            nodes_.push_back({{"name", node.status.name},
                              {"state", node.status.state},
                              {"reason", node.status.reason},
                              {"available", node.takes_jobs()},
                              {"share", name_of(node.share)},
                              {"memory", node.hardware->memory},
                              {"memory_held", node.status.memory_held},
                              {"sockets", std::move(sockets)}});
        }
    }

    void move_into(Json& map) {
        map["nodes"] = std::move(nodes_);
        map["cards"] = std::move(cards_);
        Json& holders = map["holders"] = Json::array();
        for (const auto& [id, job] : holders_)
            holders.push_back({{"id", id},
                               {"label", job->label},
                               {"user", job->user},
                               {"name", job->name.substr(0, longest_text)},
                               {"end", job->end}});
    }

private:
    Json holder(const Job* job) {
        if (job == nullptr)
            return {};
        holders_[job->id] = job;
        return job->id;
    }

    Json socket_of(const NodeUse& node, const BlockUse& block) {
        Json held = Json::array();
        for (const Holder& one : block.holders)
            if (one.cores > 0)
                held.push_back({holder(one.job), one.cores});
        Json devices = Json::array();
        for (const DeviceUse& device : block.devices) {
            const bool is_sick =
                device.kind == fpga_kind && sick_.contains({node.status.name, device.index});
            devices.push_back({{"kind", device.kind->noun},
                               {"index", device.index},
                               {"type", device.type},
                               {"state", is_sick ? "sick" : node.state_of(block, device)},
                               {"job", holder(device.holder)}});
        }
        return {{"cores", block.cores},
                {"held", std::move(held)},
                {"kept", block.cores_kept},
                {"devices", std::move(devices)}};
    }

    Json nodes_ = Json::array();
    Json cards_ = Json::array();
    std::map<std::uint32_t, const Job*> holders_;
    std::set<std::pair<std::string, unsigned>> sick_;
};

const char* stage_of(const Job& job) {
    return job.waits() ? "waiting" : job.is_active() ? "running" : "ended";
}

bool matches(const Job& job, const JobFilter& filter, const std::vector<std::string_view>& words) {
    if ((!filter.state.empty() && filter.state != stage_of(job)) ||
        (!filter.user.empty() && filter.user != job.user) ||
        (!filter.queue.empty() &&
         std::ranges::count(split(job.request.queues, ","), filter.queue) == 0))
        return false;
    const std::string text =
        words.empty() ? ""
                      : lower_case(fmt::format("{} {} {} {} {} {} {} {}", job.label, job.name,
                                               job.user, job.project, job.request.queues,
                                               job.reason, job.nodes, job.comment));
    return std::ranges::all_of(
        words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

} // namespace

Json map_of(const ClusterState& cluster) {
    const Snapshot& snapshot = cluster.snapshot();
    Json queues = Json::array();
    for (const QueueSettings& queue : snapshot.queues)
        queues.push_back(queue.name);
    Json map{{"cluster", cluster.site().name},
             {"has_budgets", cluster.site().has_budgets()},
             {"hides_jobs", snapshot.hides_jobs},
             {"hides_nodes", snapshot.hides_nodes},
             {"queues", queues},
             {"waiting", std::ranges::count_if(snapshot.jobs, &Job::waits)},
             {"running", std::ranges::count_if(snapshot.jobs, &Job::is_active)}};
    MapWriter(cluster).move_into(map);
    return map;
}

Json jobs_of(const ClusterState& cluster, const JobFilter& filter) {
    const std::string search = lower_case(filter.search);
    const auto words = split(search, " ");
    std::vector<const Job*> found;
    for (const Job& job : cluster.snapshot().jobs)
        if (matches(job, filter, words))
            found.push_back(&job);
    // Those that wait in their order, then those that run, then the latest to have ended.
    std::ranges::sort(found, {}, [](const Job* job) {
        return job->waits()       ? std::tuple(0, -Time{job->priority}, job->id)
               : job->is_active() ? std::tuple(1, Time{0}, job->id)
                                  : std::tuple(2, -job->end, job->id);
    });
    const std::size_t first = filter.offset < found.size() ? filter.offset : 0;
    Json jobs = Json::array();
    for (std::size_t position = first; position < std::min(found.size(), first + jobs_on_page);
         ++position) {
        const Job& job = *found[position];
        jobs.push_back(
            {{"id", job.id},
             {"label", job.label},
             {"name", job.name.substr(0, longest_text)},
             {"comment", job.comment.substr(0, longest_text)},
             {"user", job.user},
             {"project", job.project},
             {"queue", job.request.queues},
             {"stage", stage_of(job)},
             {"state", job.waits() ? job.reason : job.state},
             {"where", job.waits() ? request_text(trial_of(cluster, job).request) : job.nodes},
             {"time", job.waits() ? job.start : job.end}});
    }
    return {{"total", found.size()}, {"offset", first}, {"page", jobs_on_page}, {"jobs", jobs}};
}

} // namespace mortise::web
