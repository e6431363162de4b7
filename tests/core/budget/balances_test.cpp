#include "balances_support.hpp"
#include "budget/admission/notices.hpp"

namespace mortise::budget {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(Committing, OnlyAJobThatCouldNeverBePaidForIsRefused) {
    fund("gpu", 3, 1);
    EXPECT_THAT(submit(priced("gpu", 90)),
                testing::FieldsAre(true, false, "", testing::_, testing::_, ""));
    const Verdict second = submit(priced("gpu", 60));
    EXPECT_TRUE(second.admitted && second.waits);
    EXPECT_EQ(second.message,
              "project astro needs 1 GPU-hours of its gpu budget for a job of 1:00:00, and has 0.5 "
              "left beside the 1.5 that other jobs hold or wait for: the job waits for funds");
    EXPECT_TRUE(submit(priced("gpu", 1)).waits); // behind the second
    EXPECT_EQ(held("gpu"), 1.5);
    const Verdict third = submit(priced("gpu", 180));
    EXPECT_FALSE(third.admitted);
    EXPECT_EQ(third.message,
              "project astro needs 3 GPU-hours of its gpu budget for a job of 3:00:00, and has 2 "
              "left: a walltime of 2:00:00 would fit. It is counted as 1 GPU x 3 hours");
    EXPECT_THAT(submit(priced(nullptr, 1)).message, HasSubstr("no walltime would fit"));
    EXPECT_TRUE(submit(priced("fpga", 60)).standing.is_spent);
}

TEST_F(Committing, AJobThatBeginsLaterIsJudgedByTheGrantsOfThen) {
    const ledger::Day later = funds.today + std::chrono::days(40);
    set({"astro", "gpu"}, {.granted = 9 * one_unit,
                           .left = {{{{.last = later - std::chrono::days(1)}}, 9 * one_unit}},
                           .upcoming = {{{{.first = later}}, 2 * one_unit}}});
    const auto admits = [&](std::uint64_t minutes) {
        return ask(Submission{.priced = priced("gpu", minutes), .begins = ledger::start_of(later)})
            .admitted;
    };
    EXPECT_TRUE(admits(120));
    EXPECT_FALSE(admits(121));
}

TEST_F(Committing, GroupsDrawOnTheirFacultyAfterTheirOwn) {
    fund("gpu", 1);
    fund("gpu", 4, 0, "faculty");
    EXPECT_FALSE(submit(priced("gpu", 301)).admitted);
    EXPECT_FALSE(submit(priced("gpu", 180)).waits);
    EXPECT_FALSE(submit(priced("gpu", 120, "bio")).waits);
    EXPECT_TRUE(submit(priced("gpu", 1, "bio")).waits);
    EXPECT_EQ(line("gpu", "faculty").balance.held, 4 * one_unit);
    EXPECT_THAT(rolled_up(balances.position(), {"faculty", "astro", "bio"}, "gpu"),
                testing::FieldsAre(5 * one_unit, 0, 5 * one_unit, 0));
}

TEST_F(Committing, ACapBindsOnlyItsMember) {
    fund("gpu", 100);
    set_member("ann", {.cap = 3 * one_unit, .used = one_unit});
    EXPECT_THAT(submit(priced("gpu", 121)).message, HasSubstr("the cap of ann has 2 left"));
    EXPECT_FALSE(submit(priced("gpu", 120)).waits);
    EXPECT_TRUE(submit(priced("gpu", 1)).waits);
    EXPECT_FALSE(submit(priced("gpu", 600, "astro", "bob")).waits);
}

TEST_F(Committing, ACommitmentPassesToItsJobOrGoesAway) {
    fund("gpu", 10);
    const std::string id = submit(priced("gpu", 60)).commitment;
    submit(priced("gpu", 120));
    list({job(1, priced("gpu", 60), Stage::waiting, id)});
    EXPECT_EQ(held("gpu"), 3);
    list({job(1, priced("gpu", 60), Stage::waiting, id)}, Balances::grace);
    EXPECT_EQ(held("gpu"), 1);
}

TEST_F(Committing, ARunIsHeldUntilItIsChargedEvenIfSlurmForgetsIt) {
    list({job(1, priced("gpu", 60), Stage::running), job(2, priced("gpu", 60), Stage::ended)});
    EXPECT_EQ(held("gpu"), 1.5);
    list({});
    EXPECT_NEAR(held("gpu"), 1, 0.01);
    EXPECT_EQ(balances.unreported_runs(ledger::now() + 1, started).size(), 2U);
    EXPECT_EQ(balances.unreported_runs(ledger::now() + 1, ledger::now() + 1).size(), 1U);
    settle({started, {{{1, started}, started}}});
    EXPECT_EQ(held("gpu"), 0.5);
    settle({ledger::now() + 1});
    EXPECT_EQ(held("gpu"), 0);
}

TEST_F(Committing, AChargedRunIsHeldAgainIfACrashBringsItBack) {
    list({job(1, priced("gpu", 60), Stage::running)});
    settle({started, {{{1, started}, ledger::now()}}});
    EXPECT_EQ(held("gpu"), 0);
    settle({started, {{{1, started}, ledger::now() - 60}}});
    EXPECT_EQ(held("gpu"), 1);
}

TEST_F(Committing, ARunThatOverranItsLimitHoldsNoMoreThanItWillPay) {
    list({job(1, priced("gpu", 15), Stage::ended)});
    EXPECT_EQ(held("gpu"), 0.25);
}

TEST_F(Committing, AJobThatWantsNoDeviceIsKeptOffNodesItCannotPayFor) {
    fund("cpu", 100);
    PricedJob whole = priced(nullptr, 60);
    whole.request.whole_nodes = "--exclusive";
    const Verdict verdict = submit(whole);
    EXPECT_TRUE(verdict.admitted);
    EXPECT_EQ(verdict.excluded_nodes, "gpu[1-2],pac1");
    whole.request.min_nodes = 3;
    EXPECT_FALSE(submit(whole).admitted);
}

struct Launching : Committing {
    bool launches(std::uint32_t id, std::uint64_t gpus, std::uint64_t minutes) {
        return ask(Launch{id,
                          started,
                          "astro",
                          {},
                          "ann",
                          "work",
                          "normal",
                          gpus_on("gpu1", gpus),
                          minutes})
            .admitted;
    }
};

TEST_F(Launching, LaunchesAddUpBeforeSlurmListsThem) {
    fund("gpu", 3);
    list({job(1, priced("gpu", 60), Stage::running), job(2, priced("gpu", 60))});
    EXPECT_FALSE(launches(2, 3, 60)); // it got more than it was priced for
    EXPECT_TRUE(launches(2, 1, 60));
    EXPECT_TRUE(launches(2, 1, 60));
    EXPECT_TRUE(launches(1, 1, 120));
    EXPECT_FALSE(launches(3, 1, 1));
    list({job(1, priced("gpu", 60), Stage::running)});
    EXPECT_TRUE(launches(3, 2, 60));
}

TEST_F(Launching, ALaunchWhileTheListIsFetchedCountsOnce) {
    fund("gpu", 4);
    const std::vector running{job(1, priced("gpu", 60), Stage::running),
                              job(2, priced("gpu", 60), Stage::running)};
    list({});
    EXPECT_TRUE(launches(1, 1, 60));
    EXPECT_TRUE(launches(2, 1, 60));
    list(running, 0s);
    EXPECT_TRUE(launches(1, 1, 120)); // a change that the next list lacks still counts
    list(running, 0s);
    EXPECT_FALSE(launches(3, 1, 61));
    EXPECT_TRUE(launches(3, 1, 60));
}

TEST(Notices, ComeAtEachThresholdAndBeforeAGrantExpires) {
    const Pool pool{.name = "gpu", .unit = "GPU-hours", .warn_at = {80, 95}, .warn_days = 14};
    const auto notices = [&](Amount used, std::string_view date) {
        const ledger::Funds funds{
            .granted = 100 * one_unit,
            .used = used * one_unit,
            .left = {{{ledger::parse_period("2027Q1")}, (100 - used) * one_unit}}};
        return notices_for(pool, "astro", funds, on(date));
    };
    EXPECT_THAT(notices(79, "2027-03-16"), IsEmpty());
    EXPECT_EQ(notices(80, "2027-02-01").at(0).text,
              "project astro has used 80% of its gpu budget, and has 20 GPU-hours left");
    EXPECT_EQ(notices(80, "2027-02-01").at(0).name, notices(94, "2027-02-02").at(0).name);
    EXPECT_NE(notices(94, "2027-02-01").at(0).name, notices(95, "2027-02-01").at(0).name);
    EXPECT_THAT(
        notices(10, "2027-03-17"),
        ElementsAre(testing::Field(&Notice::text, "project astro loses 90 GPU-hours of its gpu "
                                                  "budget unless it uses them by 2027-03-31")));
}

TEST_F(Committing, EachPoolHasItsOwnFairShareAlsoBeyondThirtyTwoBits) {
    fund("gpu", 1e11, 9e9);
    fund("gpu", 1e11, 1e9, "bio");
    fund("cpu", 10);
    fund("cpu", 10, 1, "bio");
    list({job(1, priced("gpu", 1)), job(2, priced("gpu", 1, "bio")), job(3, priced(nullptr, 1)),
          job(4, priced(nullptr, 1, "bio"))});
    const Standings standings = balances.review().standings;
    EXPECT_EQ(
        standings,
        (Standings{
            {1, {false, 2871}}, {2, {false, 8705}}, {3, {false, 10000}}, {4, {false, 2500}}}));
}

} // namespace
} // namespace mortise::budget
