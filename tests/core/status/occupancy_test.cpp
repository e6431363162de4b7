#include "cluster_support.hpp"
#include "status/metrics.hpp"

namespace mortise::status {
namespace {

using testing::ElementsAre;

class Occupancy : public MadeUpCluster {
protected:
    /// For each block, "HELD+KEPT STATE-OF-ITS-GPU".
    [[nodiscard]] std::vector<std::string> blocks_on(std::string_view name) const {
        const ClusterState cluster = state();
        std::vector<std::string> blocks;
        for (const NodeUse& use : cluster.nodes())
            for (const BlockUse& block : use.blocks)
                if (use.status.name == name)
                    blocks.push_back(fmt::format("{}+{} {}", block.cores_held, block.cores_kept,
                                                 use.state_of(block, block.devices.at(0))));
        return blocks;
    }
};

TEST_F(Occupancy, AGpuInAHeldBlockIsUnusedAndNotFree) {
    run("block", 4, 4);
    EXPECT_THAT(blocks_on("block"), ElementsAre("0+0 free", "4+0 unused"));
}

TEST_F(Occupancy, AGpuWithoutACoreIsStranded) {
    run("plain", 0, 7);
    EXPECT_THAT(blocks_on("plain"), ElementsAre("4+0 free", "3+0 stranded"));
}

TEST_F(Occupancy, CoresAreKeptOnlyForIdleDevicesAndWhereThereIsRoom) {
    EXPECT_THAT(blocks_on("kept"), ElementsAre("0+1 free", "0+1 free"));
    run("kept", 0, 4);
    EXPECT_THAT(blocks_on("kept"), ElementsAre("4+0 free", "0+2 free"));
    run("kept", 4, 1, {1});
    EXPECT_THAT(blocks_on("kept"), ElementsAre("4+0 free", "1+1 held"));
}

TEST_F(Occupancy, PrivateJobsStillHoldWhatTheirNodeSays) {
    run("block", 4, 4, {1});
    snapshot.jobs.clear();
    snapshot.hides_jobs = true;
    EXPECT_THAT(blocks_on("block"), ElementsAre("0+0 free", "4+0 held"));
}

TEST_F(Occupancy, MetricsCountEachDeviceOnce) {
    run("block", 0, 4, {0});
    run("plain", 0, 8);
    node("kept").state = "down";
    Exposition metrics;
    add_cluster_metrics(state(), metrics);
    for (const auto& [state, count] :
         {std::pair("busy", 1), {"idle", 1}, {"stranded", 2}, {"unavailable", 2}, {"unused", 0}})
        EXPECT_THAT(metrics.text(),
                    HasSubstr(fmt::format("type=\"k40\",state=\"{}\"}} {}\n", state, count)));
}

TEST(Exposition, ALabelStaysText) {
    Exposition metrics;
    metrics.add("jobs_total", "Jobs.", {{"project", "a\"}\n\xff"}}, 1);
    EXPECT_EQ(metrics.text(), "# HELP jobs_total Jobs.\n# TYPE jobs_total counter\n"
                              "jobs_total{project=\"a\\\"}%0A%FF\"} 1\n");
}

TEST(GresInUse, IsReadInEveryReleasesSpelling) {
    const GresInUse held = parse_gres_in_use(
        "gpu:k40:2(IDX:0,2),fpga:(null):0(IDX:N/A),keep_mem:100,keep_core:(null):7(CNT:7)");
    EXPECT_EQ(format_gres(held.counts, ""), "gpu:k40:2,keep_mem:100,keep_core:7");
    EXPECT_THAT(held.devices, ElementsAre(DeviceId{gpu_kind, 0}, DeviceId{gpu_kind, 2}));
}

} // namespace
} // namespace mortise::status
