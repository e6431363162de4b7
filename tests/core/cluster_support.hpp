// A cluster as slurmctld would list it, made up without Slurm.
#pragma once

#include "site/site_file.hpp"
#include "status/cluster_state.hpp"
#include "submit/record.hpp"
#include "support.hpp"

#include <numeric>

namespace mortise::status {

/// A node of 2 sockets, each of 4 cores and a GPU, in a queue of the same name, for each policy.
inline const Site& three_policies() {
    static const Site site = parse_site(R"(
        [[nodes]]
        names = "block,kept,plain"
        sockets = 2
        cores_per_socket = 4
        memory = "16GiB"
        gpus = [{ type = "k40", socket = 0 }, { type = "k40", socket = 1 }]
        [[queues]]
        name = "block"
        nodes = "block"
        share = "blocks"
        [[queues]]
        name = "kept"
        nodes = "kept"
        keep = { cores = 1 }
        [[queues]]
        name = "plain"
        nodes = "plain"
    )",
                                        "site.toml");
    return site;
}

class MadeUpCluster : public testing::Test {
protected:
    static constexpr Time now = 1'800'000'000;

    MadeUpCluster() {
        for (const char* name : {"block", "kept", "plain"})
            snapshot.nodes.push_back({.name = name, .state = "idle", .cores = 8});
        snapshot.jobs.reserve(16); // tests keep references
    }

    NodeStatus& node(std::string_view name) {
        return *std::ranges::find(snapshot.nodes, name, &NodeStatus::name);
    }

    /// For an hour more, on `count` cores from `first`.
    Job& run(const char* name, unsigned first, unsigned count,
             const std::vector<unsigned>& gpus = {}) {
        Holding holding{name, std::vector<unsigned>(count)};
        std::iota(holding.cores.begin(), holding.cores.end(), first);
        for (const unsigned index : gpus)
            holding.devices.push_back({gpu_kind, index});
        node(name).state = "allocated";
        node(name).cpus_held += count;
        std::ranges::copy(holding.devices, std::back_inserter(node(name).gres_held.devices));

        Job& job = add("running", {.queues = name});
        job.start = now - 60;
        job.end = now + 3600;
        job.nodes = name;
        job.holdings = {holding};
        return job;
    }

    /// With the record that job_submit would leave.
    Job& wait(const Request& request) {
        Job& job = add("pending", request);
        job.reason = "Resources";
        const Layout layout = plan_job(ShapeIndex(three_policies()), request, {}, {}).layout;
        job.admin_comment = with_record("", {{request, layout}});
        return job;
    }

    [[nodiscard]] ClusterState state() const { return {three_policies(), snapshot}; }

    Snapshot snapshot{.now = now};

private:
    Job& add(const char* state, const Request& request) {
        const auto id = static_cast<std::uint32_t>(snapshot.jobs.size() + 1);
        return snapshot.jobs.emplace_back(Job{.id = id,
                                              .label = std::to_string(id),
                                              .user = "root",
                                              .name = "work",
                                              .project = "lab",
                                              .state = state,
                                              .request = request,
                                              .minutes = 60,
                                              .priority = 100});
    }
};

} // namespace mortise::status
