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
                       {[](const Job&) { return std::vector<std::string>{"gpu is spent"}; },
                        [this](const std::string&) { return limits; }});
    }

    Limits limits;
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
    EXPECT_EQ(why.remedy->command, "scontrol update job=2 CPUsPerTask=4");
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
    snapshot.reservations = {{"course", "plain", now + 2400, now + 7200}};
    const Explanation why = explained(wait({.queues = "plain"}));
    EXPECT_EQ(why.cause, "reservation");
    ASSERT_TRUE(why.remedy);
    EXPECT_EQ(why.remedy->command, "scontrol update job=1 TimeLimit=0:38:00");
    EXPECT_THAT(why.remedy->warning, HasSubstr("killed"));
    snapshot.reservations[0].start = now + 1800;
    EXPECT_FALSE(explained(snapshot.jobs[0]).remedy) << "under half of its time";
}

TEST_F(Why, AnotherQueueComesBeforeAnyLossIfItsRulesAdmitTheJob) {
    run("plain", 0, 5);
    const Job& job = wait({.queues = "plain", .cpus_per_task = 4});
    const auto change = [&](const QueueRules& kept) {
        snapshot.rules = {{.name = "plain", .tier = 1}, kept};
        const Remedy remedy = explained(job).remedy.value();
        return remedy.command.substr(remedy.command.find("2 ") + 2) +
               (remedy.warning.empty() ? "" : "!");
    };
    const std::string fewer = "CPUsPerTask=3 MinCPUsNode=3 NumCPUs=3!";
    EXPECT_EQ(change({.name = "kept"}), "Partition=kept");
    EXPECT_EQ(change({.name = "kept", .is_preemptible = true}), "Partition=kept!");
    EXPECT_EQ(change({.name = "kept", .is_for_all = false}), fewer);
    EXPECT_EQ(change({.name = "kept", .accounts = {"other"}}), fewer);
    EXPECT_EQ(change({.name = "kept", .accounts = {"", "other,lab"}}), fewer);
    EXPECT_EQ(change({.name = "kept", .min_nodes = 2}), fewer);
    limits.associations = {{.account = "lab", .user = "root", .queue = "plain"}};
    EXPECT_EQ(change({.name = "kept"}), fewer);
}

TEST_F(Why, EachOfSlurmsSpellingsFindsItsLimit) {
    limits = {{{1, 0, "faculty", "", "", false, "", {{"GrpTRES", "gres/gpu", 8, 8}}},
               {2,
                1,
                "lab",
                "",
                "",
                false,
                "",
                {{"GrpTRES", "gres/gpu", 6, 2}, {"GrpTRES", "mem", 2048, 0}}},
               {3, 2, "lab", "root", "", true, "", {{"MaxJobs", "", 3}, {"MaxWall", "", 90}}}},
              {{"normal",
                {{"MaxTRESPerUser", "node", 2},
                 {"MaxTRESPerNode", "cpu", 4},
                 {"MaxSubmitJobsPerAccount", "", 9},
                 {"MaxJobsPerUser", "", 5},
                 {"MinTRESPerJob", "cpu", 2},
                 {"MaxTRESMinsPerJob", "billing", 7}}}}};
    for (const auto& [reason, text] : std::map<std::string, std::string>{
             {"AssocGrpGRES", "account faculty has GrpTRES=gres/gpu=8 (8 in use)"},
             {"AssocGrpMemLimit", "account lab has GrpTRES=mem=2GiB (0 in use)"},
             {"AssocMaxJobsLimit", "root in account lab has MaxJobs=3"},
             {"AssocMaxWallDurationPerJobLimit", "root in account lab has MaxWall=1:30:00"},
             {"QOSMaxNodePerUserLimit", "QOS normal has MaxTRESPerUser=node=2"},
             {"QOSMaxCpuPerNode", "QOS normal has MaxTRESPerNode=cpu=4"},
             {"MaxSubmitJobsPerAccount", "QOS normal has MaxSubmitJobsPerAccount=9"},
             {"QOSMaxJobsPerUserLimit", "QOS normal has MaxJobsPerUser=5"},
             {"QOSMinCpuNotSatisfied", "QOS normal has MinTRESPerJob=cpu=2"},
             {"QOSMaxBillingMinutesPerJob", "QOS normal has MaxTRESMinsPerJob=billing=7"}}) {
        snapshot.jobs.clear();
        Job& job = wait({.queues = "plain"});
        job.reason = reason;
        EXPECT_EQ(explained(job).obstacles.at(0).text, text);
    }
}

TEST_F(Why, EveryFormOfAnIdMeansOneJob) {
    snapshot.jobs = {
        {.id = 13, .label = "12_1", .array = 12, .members = "1", .index = 1, .state = "completed"},
        {.id = 12, .label = "12_2", .array = 12, .members = "2", .index = 2, .state = "failed"},
        {.id = 20, .label = "20+0", .het_job = 20},
        {.id = 21, .label = "20+1", .het_job = 20, .het_offset = 1}};
    const ClusterState cluster = state();
    for (const auto& [text, label] : std::map<std::string, std::string>{{"12", "12_2"},
                                                                        {"13", "12_1"},
                                                                        {"12_[1]", "12_1"},
                                                                        {"12[1].lab", "12_1"},
                                                                        {"12_[2-9%3]", "12_2"},
                                                                        {"20", "20+0"},
                                                                        {"20+1", "20+1"},
                                                                        {"21.batch", "20+1"}})
        EXPECT_EQ(cluster.find_job(text).label, label) << text;
    for (const char* text : {"12+1", "13_1", "12_[3-9]", "20_1", "19+1", "12_x"})
        EXPECT_THROW(std::ignore = cluster.find_job(text), Error) << text;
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
