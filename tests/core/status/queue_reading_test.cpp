#include "cluster_support.hpp"
#include "status/queue_reading.hpp"

namespace mortise::status {
namespace {

class Reading : public MadeUpCluster {
protected:
    static Site with_budgets() {
        Site site = three_policies();
        site.pools.push_back({.name = "cpu"});
        site.queues.back().borrow = true;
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

TEST_F(Reading, WhatBorrowersHoldCountsAsFree) {
    run("kept", 0, 4).allocation = {.cpus = 4, .memory = 400};
    Job& borrower = run("plain", 0, 3);
    borrower.nodes = "kept,plain";
    borrower.allocation = {.cpus = 6, .memory = 200};
    EXPECT_THAT(without(read().loans, {{"kept", 7, 500}, {"block", 1, 1}, {"plain", 2, 0}}),
                testing::ElementsAre(testing::FieldsAre("kept", 4, 400, testing::_),
                                     testing::FieldsAre("block", 1, 1, testing::_),
                                     testing::FieldsAre("plain", 0, 0, testing::_)));
}

} // namespace
} // namespace mortise::status
