#include "cluster_support.hpp"
#include "status/queue_reading.hpp"

namespace mortise::status {
namespace {

class Reading : public MadeUpCluster {
protected:
    static Site with_budgets() {
        Site site = three_policies();
        site.pools.push_back({.name = "cpu"});
        return site;
    }

    QueueReading read() {
        QueueReading reading(index_, {}, snapshot.jobs.size());
        for (const Job& job : snapshot.jobs)
            reading.add(job);
        return reading;
    }

private:
    ShapeIndex index_{with_budgets()};
};

TEST_F(Reading, ABlockJobIsPricedByTheBlocksOfItsPlan) {
    wait({.queues = "block", .cpus_per_task = 3});
    wait({.queues = "block", .cpus_per_task = 5});
    wait({.queues = "block", .tasks = 4, .tasks_per_node = 4, .tasks_per_socket = 4})
        .admin_comment.clear();
    const QueueReading reading = read();
    ASSERT_EQ(reading.live.size(), 3U);
    EXPECT_EQ(reading.live[0].priced->request.blocks, 1U);
    EXPECT_EQ(reading.live[1].priced->request.blocks, 2U);
    EXPECT_EQ(reading.live[2].priced->request.blocks, 1U);
}

TEST_F(Reading, OnlyAJobThatWaitsForItsTurnIsEligible) {
    wait({.queues = "kept"});
    wait({.queues = "kept"}).reason = "Dependency";
    wait({.queues = "kept"}).priority = 0;
    std::vector<bool> eligible;
    for (const WaitingJob& job : read().waiting)
        eligible.push_back(job.eligible);
    EXPECT_THAT(eligible, testing::ElementsAre(true, false, false));
}

TEST_F(Reading, TheOldestStartIsOfJobsBesideKeptCores) {
    run("plain", 0, 1).start = 5;
    run("kept", 0, 1).start = 20;
    run("kept", 1, 1).start = 10;
    EXPECT_EQ(read().oldest_start, 10);
}

} // namespace
} // namespace mortise::status
