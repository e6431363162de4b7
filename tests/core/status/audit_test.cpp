#include "status/audit.hpp"

#include "cluster_support.hpp"

namespace mortise::status {
namespace {

class Audit : public MadeUpCluster {
protected:
    using Lines = std::vector<std::string>;

    /// With the record that job_submit would leave.
    static Job& planned(Job& job) {
        const Layout layout = plan_job(ShapeIndex(three_policies()), job.request, {}, {}).layout;
        job.admin_comment = with_record("", {{job.request, layout}});
        return job;
    }

    void give_memory(Job& job, Mebibytes memory) {
        job.allocation.memory = memory;
        node(job.nodes).memory_held += memory;
    }

    [[nodiscard]] Lines breaches() const {
        const ClusterState cluster = state();
        Lines lines;
        for (const Breach& breach : audit(cluster, history))
            lines.push_back(fmt::format("{} {} {}", breach.job->label, breach.node, breach.what));
        return lines;
    }

    [[nodiscard]] std::map<std::uint32_t, Origin> origins() const {
        const ClusterState cluster = state();
        std::map<std::uint32_t, Origin> found;
        for (const Breach& breach : audit(cluster, history))
            found[breach.job->id] = breach.origin;
        return found;
    }

    PolicyHistory history;
};

TEST_F(Audit, JobsInTheirPlacesAreNotNamed) {
    give_memory(run("block", 0, 4, {0}), 8192);
    planned(run("block", 4, 4));
    run("kept", 0, 6);
    run("kept", 6, 1, {1});
    run("plain", 0, 8);
    EXPECT_EQ(breaches(), Lines{});
}

TEST_F(Audit, PartsOfABlockAndSharing) {
    run("block", 0, 1);
    run("block", 1, 7);
    EXPECT_EQ(breaches(), (Lines{"1 block has only 1 of the 4 cores of block 0",
                                 "1 block shares block 0 with job 2",
                                 "2 block has only 3 of the 4 cores of block 0",
                                 "2 block shares block 0 with job 1"}));
}

TEST_F(Audit, ADeviceOutsideItsBlocksIsNotTheFaultOfThatBlocksJob) {
    run("block", 0, 4, {1});
    run("block", 4, 4);
    EXPECT_EQ(breaches(), Lines{"1 block holds GPU 1 of block 1, where it has no core"});
}

TEST_F(Audit, MoreBlocksThanItsPlanHas) {
    planned(run("block", 0, 8));
    EXPECT_EQ(breaches(), Lines{"1 block is in 2 blocks, but was to get 1"});
}

TEST_F(Audit, TheMemoryOfAnotherBlock) {
    give_memory(run("block", 0, 4), 8193);
    EXPECT_EQ(breaches(),
              Lines{"1 block has 8193MiB of memory, more than the 8192MiB of its 1 block"});
}

TEST_F(Audit, ASuspendedJobHoldsNoCores) {
    for (const char* name : {"block", "kept"}) {
        run(name, 2, 6).state = "suspended";
        run(name, 0, 4);
    }
    EXPECT_EQ(breaches(), Lines{});
}

TEST_F(Audit, KeptCoresAreTakenByTheJobThatSlurmDidNotCount) {
    run("kept", 0, 2);
    planned(run("kept", 2, 5)).start = now;
    EXPECT_EQ(breaches(),
              Lines{"1 kept leaves 1 of the 2 cores kept for 2 idle devices, and so strands 1"});
}

TEST_F(Audit, AmongPlannedJobsByTheLastThatGoesBeyondItsDevicesShare) {
    planned(run("kept", 0, 3)).start = now - 5;
    planned(run("kept", 3, 4)).start = now - 9;
    planned(run("kept", 7, 1, {0})).start = now;
    EXPECT_EQ(breaches(),
              Lines{"1 kept leaves 0 of the 1 core kept for 1 idle device, and so strands 1"});
}

TEST_F(Audit, KeptMemory) {
    give_memory(run("kept", 0, 1), 13000);
    EXPECT_EQ(breaches(), Lines{"1 kept leaves 3384MiB of the 4096MiB kept for 2 idle devices, and "
                                "so strands 1"});
}

TEST_F(Audit, KeptCoresCanBeTakenWithoutStrandingADevice) {
    Site site = three_policies();
    site.queues.at(1).keep->cores = 2;
    run("kept", 0, 5);
    const ClusterState cluster(site, snapshot);
    const std::vector<Breach> found = audit(cluster, history);
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found.front().what, "leaves 3 of the 4 cores kept for 2 idle devices");
}

TEST_F(Audit, AJobWithEveryDeviceMayTakeAll) {
    give_memory(run("kept", 0, 8, {0, 1}), 16384);
    EXPECT_EQ(breaches(), Lines{});
}

TEST_F(Audit, JobsFromBeforeTheSiteAndOfADryRunAreToldApart) {
    history.last_change = now - 100;
    planned(run("block", 0, 1)).submitted = now - 200;
    run("block", 1, 1).submitted = now - 200;
    run("block", 2, 1).submitted = now - 90;
    Job& requeued = run("block", 3, 1);
    requeued.submitted = now - 90;
    requeued.restarts = 1;
    planned(run("kept", 0, 7)).submitted = now - 200;
    EXPECT_EQ(origins(), (std::map<std::uint32_t, Origin>{{1, Origin::planned},
                                                          {2, Origin::earlier},
                                                          {3, Origin::unplanned},
                                                          {4, Origin::earlier},
                                                          {5, Origin::earlier}}));
    history.dry_run = true;
    EXPECT_THAT(origins(),
                testing::AllOf(testing::SizeIs(5),
                               testing::Each(testing::Pair(testing::_, Origin::dry_run))));
}

} // namespace
} // namespace mortise::status
