#include "web/map.hpp"

#include "why/wording.hpp"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace mortise::web {
namespace {

using namespace why;

class MapWriter {
public:
    explicit MapWriter(const ClusterState& cluster) : now_(cluster.snapshot().now) {
        std::set<std::string> out_of_service;
        for (const NodeUse& node : cluster.nodes())
            if (!node.takes_jobs())
                out_of_service.insert(node.status.name);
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
                 {"available", !out_of_service.contains(card.node)},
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
                              {"shards", node.hardware->shards * node.hardware->gpus.size()},
                              {"shards_held", node.shards_held},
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
                               {"project", job->project},
                               {"end", job->end > 0 ? clock_text(job->end, now_) : ""}});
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

    Time now_;
    Json nodes_ = Json::array();
    Json cards_ = Json::array();
    std::map<std::uint32_t, const Job*> holders_;
    std::set<std::pair<std::string, unsigned>> sick_;
};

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

} // namespace mortise::web
