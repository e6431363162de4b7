#include "budget/admission/balances.hpp"
#include "budget_support.hpp"

namespace mortise::budget {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Stage = LiveJob::Stage;

constexpr std::uint32_t ann = 1000;

class Committing : public testing::Test {
protected:
    Committing() {
        balances.set_funds({}, Settled{started - 100});
        list({});
    }

    void fund(const std::string& pool, double granted, double used = 0,
              const std::string& project = "astro") {
        balances.set_funds(
            {{{project, pool},
              {.granted = from_units(granted), .used = from_units(used), .recent_use = used}}});
    }

    static PricedJob priced(const char* device, std::uint64_t minutes,
                            const std::string& project = "astro") {
        PricedJob wanted{project, "normal", {.queues = "work"}, 0, minutes};
        if (device != nullptr)
            wanted.request.gres_per_node = {{device}};
        return wanted;
    }

    [[nodiscard]] LiveJob job(std::uint32_t id, const PricedJob& wanted,
                              Stage stage = Stage::waiting,
                              const std::string& commitment = "0") const {
        LiveJob live{stage, {{id, started}, id, std::to_string(id)}, wanted, {}, ann, {commitment}};
        if (stage != Stage::waiting)
            live.run = {{id, started},
                        id,
                        std::to_string(id),
                        wanted.project,
                        "ann",
                        "work",
                        "normal",
                        gpus_on("gpu1", 1),
                        started,
                        stage == Stage::ended ? started + 1800 : 0,
                        30min,
                        std::chrono::minutes(wanted.minutes)};
        return live;
    }

    void list(std::vector<LiveJob> jobs, std::chrono::seconds later = 1s) {
        moment += later;
        listed = std::make_shared<Commitments>(make_commitments(
            prices, std::move(jobs), ledger::now(), balances.settled_until(), listed.get()));
        balances.set_commitments(listed, moment);
    }

    /// Through the wire's encoding, as the plugin asks.
    Verdict ask(const Question& question) {
        return decode_verdict(encode(balances.decide(decode_question(encode(question)), moment)));
    }
    Verdict submit(const PricedJob& wanted) { return ask(Submission{wanted, ann}); }
    double held(const std::string& pool) {
        return in_units(balances.position({"astro", pool}).second.held);
    }

    const ledger::Time started = ledger::now() - 1800;
    Prices prices{std::make_shared<ShapeIndex>(budgets_site())};
    Balances balances;
    Balances::Moment moment;
    std::shared_ptr<const Commitments> listed;
};

TEST_F(Committing, TheRefusalSaysWhatWouldFit) {
    fund("gpu", 3, 1);
    EXPECT_TRUE(submit(priced("gpu", 90)).admitted);
    EXPECT_EQ(submit(priced("gpu", 60)).message,
              "project astro needs 1 GPU-hours of its gpu budget for a job of 1:00:00, and has 0.5 "
              "left beside the 1.5 that its jobs hold: a walltime of 0:30:00 would fit");
    EXPECT_THAT(submit(priced(nullptr, 1)).message, HasSubstr("no walltime would fit"));
    EXPECT_TRUE(submit(priced("fpga", 60)).standing.is_spent);
}

TEST_F(Committing, ACommitmentPassesToItsJobOrGoesAway) {
    fund("gpu", 10);
    const std::string id = submit(priced("gpu", 60)).commitment;
    submit(priced("gpu", 120));
    balances.withdraw(submit(priced("gpu", 240)).commitment);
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
    balances.set_funds({}, Settled{started, {{1, started}}});
    EXPECT_EQ(held("gpu"), 0.5);
    balances.set_funds({}, Settled{ledger::now() + 1});
    EXPECT_EQ(held("gpu"), 0);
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

TEST_F(Committing, ChangesAddUpBeforeSlurmListsThem) {
    fund("gpu", 3);
    list({job(1, priced("gpu", 60))});
    const PricedUpdate longer{.job = "1", .caller = ann, .minutes = 120};
    EXPECT_TRUE(ask(longer).admitted);
    EXPECT_TRUE(ask(longer).admitted);
    EXPECT_EQ(held("gpu"), 2);
    EXPECT_THAT(
        ask(PricedUpdate{.job = "1",
                         .caller = ann,
                         .edit = RequestEdit{}.set(&Request::gres_per_node, {{"gpu", "", 2}})})
            .message,
        HasSubstr("needs 2 GPU-hours"));
    EXPECT_THAT(ask(PricedUpdate{.job = "1", .caller = ann, .edit = {.named = {"gres"}}}).message,
                HasSubstr("its cpu budget"));
    EXPECT_THAT(ask(PricedUpdate{.job = "1", .caller = ann + 1, .minutes = 999}).message,
                HasSubstr("only its owner"));
    list({job(1, priced("gpu", 60))}); // Slurm denied it after all
    EXPECT_EQ(held("gpu"), 1);
}

TEST_F(Committing, AJobThatIsInNoListYetCannotGrowUnseen) {
    fund("gpu", 2);
    fund("cpu", 1);
    const std::string own = submit(priced("gpu", 60)).commitment;
    const std::string other = submit(priced(nullptr, 60)).commitment;
    EXPECT_FALSE(
        ask(PricedUpdate{.job = "1", .commitment = own, .caller = ann, .end = ledger::now() + 9000})
            .admitted);
    EXPECT_FALSE(
        ask(PricedUpdate{.job = "1", .commitment = own, .caller = ann, .minutes = 121}).admitted);
    EXPECT_FALSE(
        ask(PricedUpdate{.job = "2", .commitment = other, .caller = ann, .minutes = 120}).admitted);
    EXPECT_TRUE(
        ask(PricedUpdate{.job = "1", .commitment = own, .caller = ann, .minutes = 120}).admitted);
}

TEST_F(Committing, ARunningJobCannotShedItsCharge) {
    list({job(1, priced("gpu", 60), Stage::running)});
    EXPECT_THAT(ask(PricedUpdate{.job = "1", .caller = ann, .minutes = 29}).message,
                HasSubstr("has run for 0:30:0"));
    EXPECT_THAT(ask(PricedUpdate{.job = "1", .caller = ann, .qos = "free"}).message,
                HasSubstr("keeps its account"));
    EXPECT_FALSE(
        ask(PricedUpdate{.job = "1", .caller = ann, .minutes = 1, .end = ledger::now() + 60})
            .admitted);
    fund("cpu", 1);
    submit(priced(nullptr, 1)); // which no alias may pass for
    for (const char* alias : {"+1", "4294967297", "1+0", "01", "1_0", "2"})
        EXPECT_FALSE(ask(PricedUpdate{.job = alias, .commitment = "0", .caller = ann, .minutes = 1})
                         .admitted)
            << alias;
    EXPECT_TRUE(ask(PricedUpdate{.job = "1", .caller = ann, .minutes = 31}).admitted);
}

TEST_F(Committing, ARequeuedJobWaitsForFundsAndAnAdministratorHasTheLastWord) {
    fund("gpu", 1.5);
    LiveJob again = job(1, priced("gpu", 60));
    again.restarts = 1;
    const auto stops = [&] {
        list({again, job(2, priced("gpu", 60))});
        return balances.review().stops;
    };
    ASSERT_EQ(stops().size(), 1U);
    again.funding = stops().front().funding;
    EXPECT_EQ(again.funding, (Funding{"0", 1}));
    EXPECT_THAT(stops(), IsEmpty());
    again.held_by = HeldBy::administrator;
    EXPECT_THAT(stops(), IsEmpty());
    fund("gpu", 2);
    EXPECT_THAT(stops(), ElementsAre(testing::FieldsAre(1, HeldBy::nobody, Funding{"0"})));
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
