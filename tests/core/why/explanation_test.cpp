#include "cluster_support.hpp"
#include "why/explanation.hpp"

namespace mortise::why {
namespace {

using testing::Contains;
using testing::ElementsAre;

class Why : public MadeUpCluster {
protected:
    [[nodiscard]] Explanation explained(const Job& job) const {
        const ClusterState cluster = state();
        return explain(cluster, cluster.find_job(job.label),
                       [](const std::string&) { return std::vector<std::string>{"gpu is spent"}; });
    }
};

TEST_F(Why, ABlockJobWaitsForTheHolderAndWouldStartWithFewerBlocks) {
    run("block", 0, 4);
    const Explanation why = explained(wait({.queues = "block", .blocks = 2}));
    EXPECT_EQ(why.cause, "block");
    ASSERT_EQ(why.obstacles.size(), 1U);
    EXPECT_THAT(why.obstacles[0].text, HasSubstr("block 0 is held by job 1"));
    EXPECT_THAT(why.obstacles[0].jobs, ElementsAre("1"));
    ASSERT_TRUE(why.remedy);
    EXPECT_THAT(why.remedy->options, Contains("--blocks=1"));
}

TEST_F(Why, AdviceStartsFromWhatTheUserAskedAndNotFromWhatSlurmGot) {
    run("block", 0, 4);
    Job& job = wait({.queues = "block", .cpus_per_task = 6});
    job.request = {.queues = "block", .tasks = 8, .tasks_per_node = 8, .tasks_per_socket = 4};
    const Explanation why = explained(job);
    ASSERT_TRUE(why.remedy);
    EXPECT_THAT(why.remedy->options, Contains("--cpus-per-task=4"));
    EXPECT_THAT(why.remedy->options, Not(Contains(HasSubstr("ntasks-per"))));
}

TEST_F(Why, AJobWithoutARecordIsExplainedButNotToldToChange) {
    run("block", 0, 4);
    Job& job = wait({.queues = "block", .tasks = 8, .tasks_per_node = 8, .tasks_per_socket = 4});
    job.admin_comment.clear();
    const Explanation why = explained(job);
    EXPECT_EQ(why.cause, "block");
    EXPECT_THAT(why.needs, HasSubstr("2 blocks"));
    EXPECT_FALSE(why.remedy);
}

TEST_F(Why, FreeCoresThatAreKeptAreNamedAsSuch) {
    run("kept", 0, 5);
    const Explanation why = explained(wait({.queues = "kept", .cpus_per_task = 2}));
    EXPECT_EQ(why.cause, "kept");
    EXPECT_THAT(why.obstacles.at(0).text, HasSubstr("3 cores free, but keeps 2 cores"));
    ASSERT_TRUE(why.remedy);
    EXPECT_THAT(why.remedy->text, HasSubstr("--cpus-per-task=1"));
}

TEST_F(Why, AJobWaitsForTheDevicesThatOthersHold) {
    run("plain", 0, 1, {1});
    const Explanation why = explained(wait({.queues = "plain", .gres_per_node = {{"gpu", "", 2}}}));
    EXPECT_EQ(why.cause, "device");
    EXPECT_THAT(why.obstacles.at(0).text, HasSubstr("GPU 1 is held by job 1"));
}

TEST_F(Why, AJobWithRoomWaitsOnlyForItsTurn) {
    Job& job = wait({.queues = "plain"});
    job.reason = "Priority";
    EXPECT_EQ(explained(job).cause, "turn");
    job.reason = "Resources"; // so Slurm knows of something that Mortise does not
    EXPECT_EQ(explained(job).cause, "unknown");
}

TEST_F(Why, AShorterJobWouldEndBeforeAReservation) {
    snapshot.reservations = {{"course", "plain", now + 1800, now + 7200}};
    const Explanation why = explained(wait({.queues = "plain"}));
    EXPECT_EQ(why.cause, "reservation");
    ASSERT_TRUE(why.remedy);
    EXPECT_EQ(why.remedy->command, "scontrol update job=1 TimeLimit=0:28:00");
}

TEST_F(Why, ASickCardIsToldFromAnyOtherDrain) {
    const Job& job = wait({.queues = "plain"});
    node("plain").state = "drained";
    node("plain").reason = "new disk";
    EXPECT_EQ(explained(job).cause, "node");
    node("plain").reason = "mortise: too hot";
    EXPECT_EQ(explained(job).cause, "card");
}

TEST_F(Why, AHoldForFundsIsToldFromAnAdministrators) {
    Job& job = wait({.queues = "plain"});
    job.priority = 0;
    job.reason = "JobHeldAdmin";
    EXPECT_EQ(explained(job).cause, "hold");
    job.admin_comment = with_record("", {.funding = {.unfunded_at = 0}});
    const Explanation why = explained(job);
    EXPECT_EQ(why.cause, "budget");
    EXPECT_THAT(why.obstacles.at(0).text, HasSubstr("gpu is spent"));
}

TEST_F(Why, ADependencyNamesTheOtherJob) {
    run("plain", 0, 1);
    Job& job = wait({.queues = "plain"});
    job.reason = "Dependency";
    job.dependency = "afterok:1(unfulfilled)";
    EXPECT_THAT(explained(job).obstacles.at(0).jobs, ElementsAre("1"));
}

TEST_F(Why, AFailedImageIsBlamedOnlyForTheRunThatMetIt) {
    Job& job = run("plain", 0, 1);
    job.state = "failed";
    job.admin_comment = with_record("", {.failure = ImageFailure{0, "wrong shell"}});
    EXPECT_EQ(explained(job).summary, "Its image did not load: wrong shell");
    job.restarts = 1;
    EXPECT_EQ(explained(job).cause, "ended");
}

} // namespace
} // namespace mortise::why
