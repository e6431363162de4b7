#include "books_support.hpp"

namespace mortise::ledger {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(Books, TheGrantThatExpiresFirstIsUsedFirst) {
    grant(100);
    grant(10, "2027");
    grant(10, "2027Q1");
    charge(run(at("2027-02-01"), 12h));
    EXPECT_EQ(figures("2027-03-31"), "120 12");
    EXPECT_EQ(figures("2027-04-01"), "110 2");
    EXPECT_EQ(figures("2028-01-01"), "100 0");
}

TEST_F(Books, ARunAcrossABoundaryIsSplit) {
    grant(10, "2027Q1");
    grant(20, "2027Q2");
    charge(run(at("2027-03-31", 22h), 5h));
    EXPECT_EQ(figures("2027-04-01"), "20 3");
    EXPECT_THAT(lines({.by = "quarter"}), ElementsAre("2027Q1 astro gpu 2", "2027Q2 astro gpu 3"));
}

TEST_F(Books, WhatIsLeftCarriesOverOnlyIfItWasSoGranted) {
    grant(10, "2027Q1", true);
    grant(20, "2027Q2");
    charge(run(at("2027-02-01"), 4h));
    EXPECT_EQ(figures("2027-04-01"), "26 0");
    charge(run(at("2027-05-01"), 1h));
    EXPECT_EQ(figures("2027-07-01"), "6 0");
}

TEST_F(Books, AnOverdraftIsPaidByAnUndatedGrantAndNotByALaterPeriod) {
    grant(1, "2027Q1");
    grant(20, "2027Q2");
    charge(run(at("2027-02-01"), 4h));
    EXPECT_EQ(figures("2027-03-01"), "1 4");
    EXPECT_EQ(figures("2027-04-01"), "20 0");
    grant(5);
    EXPECT_EQ(figures("2027-04-01"), "25 3");
}

TEST_F(Books, TheBurnRateSaysWhenItRunsOut) {
    grant(30);
    for (const char* date : {"2027-02-01", "2027-02-02", "2027-02-03"})
        charge(run(at(date), 2h));
    EXPECT_EQ(funds("2027-02-03").burn_rate, 2 * one_unit);
    EXPECT_EQ(funds("2027-02-03").runs_out, on("2027-02-16"));
    grant(1000, "2027-02-10..2027-02-19");
    EXPECT_EQ(funds("2027-02-03").runs_out, on("2027-02-26"));
    EXPECT_EQ(funds("2027-06-01").runs_out, std::nullopt);
}

TEST_F(Books, ARunIsChargedOnceAndARevisedOneByTheDifference) {
    ledger::Run one = run(at("2027-02-01"), 2h);
    EXPECT_TRUE(charge(one));
    EXPECT_FALSE(charge(one));
    one.ended += 3600;
    one.elapsed += 1h;
    EXPECT_THAT(Settlement(ledger, tariffs, {}).audit({one}, 0, one.ended),
                ElementsAre(HasSubstr("charged 1 too little")));
    EXPECT_TRUE(charge(one));
    EXPECT_EQ(figures("2027-02-01"), "0 3");
    EXPECT_EQ(ledger.database().number("SELECT count(*) FROM charges"), 2);
    EXPECT_THAT(Settlement(ledger, tariffs, {}).audit({one}, 0, one.ended), IsEmpty());
    EXPECT_THAT(Settlement(ledger, tariffs, {}).audit({}, 0, one.ended),
                ElementsAre(HasSubstr("slurmdbd has no such run")));
}

TEST_F(Books, ARunIsChargedForAtMostItsLimitAndTheOvertime) {
    ledger::Run one = run(at("2027-02-01"), 5h);
    one.limit = 1h;
    charge(one, {30min});
    EXPECT_FALSE(charge(one, {2h}));
    EXPECT_EQ(figures("2027-02-01"), "0 1.5");
}

TEST_F(Books, AChangedRateNeverRepricesThePast) {
    Site dearer = budgets_site().site();
    for (Pool& pool : dearer.pools)
        pool.rate = 10;
    adopt_tariff(ledger, dearer, at("2027-02-01", 13h));
    charge(run(at("2027-02-01"), 2h)); // it started before, and is charged after
    charge(run(at("2027-02-02"), 1h));
    EXPECT_EQ(figures("2027-02-02"), "0 12");
}

TEST_F(Books, HistoryIsChargedFromItsDate) {
    const ledger::Run before = run(at("2026-12-01"), 1h);
    const ledger::Run across = run(at("2026-12-31", 21h), 4h);
    EXPECT_FALSE(charge(before));
    charge(across);
    EXPECT_EQ(figures("2027-01-01"), "0 1");
    ledger.set_mark(Ledger::Mark::charged_from, at("2026-12-01", 0h));
    charge(before);
    charge(across);
    EXPECT_EQ(figures("2027-01-01"), "0 5");
}

TEST_F(Books, ATransferKeepsItsExpiry) {
    grant(10, "2027Q1");
    grant(10);
    transfer(ledger, {gpu, "bio", 12 * one_unit}, funds("2027-02-01"), 0, signed_on("2027-02-01"));
    EXPECT_EQ(figures("2027-02-01"), "8 0");
    EXPECT_EQ(figures("2027-02-01", "bio"), "12 0");
    EXPECT_EQ(figures("2027-04-01", "bio"), "2 0");
    EXPECT_THAT(error_of([&] {
                    transfer(ledger, {gpu, "bio", 8 * one_unit}, funds("2027-02-01"), one_unit,
                             signed_on("2027-02-01"));
                }),
                HasSubstr("has 7 available"));
}

TEST_F(Books, RefundsAndCorrectionsAreNewEntries) {
    grant(10);
    charge(run(at("2027-02-01"), 2h));
    charge(run(at("2027-02-01"), 3h));
    refund(ledger, "1", {}, signed_on("2027-02-02"));
    EXPECT_THAT(error_of([&] { refund(ledger, "1", {}, signed_on("2027-02-02")); }),
                HasSubstr("already"));
    EXPECT_THAT(error_of([&] { refund(ledger, "1 OR 1", {}, {}); }), HasSubstr("is not a job"));
    correct_granted(ledger, gpu, {{}, -one_unit}, signed_on("2027-02-03"));
    correct_used(ledger, gpu, on("2027-02-04"), -one_unit, signed_on("2027-02-04"));
    EXPECT_EQ(figures("2027-02-04"), "9 2");
    EXPECT_THAT(error_of([&] {
                    correct_granted(ledger, gpu, {{}, -10 * one_unit}, {});
                }),
                HasSubstr("only 9"));
    EXPECT_THAT(
        lines({.by = "entry", .period = parse_period("2027-02")}),
        ElementsAre("2027-02-02 12:00:00 refund astro gpu used 2027-02-01  1 root why -2",
                    "2027-02-03 12:00:00 correction astro gpu granted    root why -1",
                    "2027-02-04 12:00:00 correction astro gpu used 2027-02-04   root why -1"));
}

TEST_F(Books, ASheetIsImportedWholeAndOnce) {
    const Grant row{gpu, {{}, one_unit}, "", 2};
    const Grant past{gpu, {{parse_period("..2026")}, one_unit}, "", 3};
    const auto import = [&](const std::vector<Grant>& rows) {
        ledger.transact([&] { add_grants(ledger, rows, signed_on("2027-01-01")); });
    };
    EXPECT_THAT(error_of([&] { import({row, past}); }), HasSubstr("line 3: 2026-12-31 is past"));
    EXPECT_EQ(figures("2027-01-01"), "0 0");
    import({row, row});
    import({row, row});
    EXPECT_EQ(figures("2027-01-01"), "2 0");
}

TEST_F(Books, UsageBeyondThirtyTwoBitsStaysRight) {
    grant(1e10);
    for (int day = 0; day < 3; ++day)
        charge(run(at("2027-02-01") + day * 86400L, 1h, 2'000'000'000));
    EXPECT_EQ(figures("2027-02-03"), "10000000000 6000000000");
    for (int more = 0; more < 4; ++more)
        grant(1e11);
    EXPECT_THAT(error_of([&] { grant(1e11); }), HasSubstr("would pass the limit"));
}

TEST_F(Books, ATransferWithAPeriodMovesOnlyGrantsWithinIt) {
    grant(10, "2027Q1");
    grant(20, "2027Q3");
    const auto move = [&](int units) {
        transfer(ledger, {gpu, "bio", units * one_unit, parse_period("2027Q3")},
                 funds("2027-02-01"), 0, signed_on("2027-02-01"));
    };
    move(15);
    EXPECT_EQ(figures("2027-02-01"), "10 0");
    EXPECT_EQ(figures("2027-02-01", "bio"), "0 0");
    EXPECT_EQ(figures("2027-07-01", "bio"), "15 0");
    EXPECT_THAT(error_of([&] { move(6); }), HasSubstr("has 5 available in gpu from grants within"));
}

TEST_F(Books, ARunThatOutlastsItsGrantIsStillPaidByIt) {
    grant(10, "2027Q1");
    charge(run(at("2027-03-31", 22h), 5h));
    EXPECT_EQ(figures("2027-04-01"), "0 0");
    charge(run(at("2027-04-01"), 1h));
    EXPECT_EQ(figures("2027-04-01"), "0 1");
}

TEST_F(Books, ARunAtARateOfZeroIsInTheStatement) {
    Site site = budgets_site().site();
    for (Pool& pool : site.pools)
        pool.qos_rates = {{"free", 0}};
    adopt_tariff(ledger, site, at("2027-01-02"));
    ledger::Run free = run(at("2027-02-01"), 1h);
    free.qos = "free";
    charge(free);
    EXPECT_FALSE(charge(free));
    charge(run(at("2027-02-02"), 2h));
    EXPECT_THAT(lines({.by = "job"}),
                ElementsAre("1 astro ann work 2027-02-01 12:00:00 2027-02-01 13:00:00 3600 gpu 0",
                            testing::EndsWith("7200 gpu 2")));
    EXPECT_THAT(lines({.by = "qos"}), ElementsAre("astro free gpu 0", "astro normal gpu 2"));
    EXPECT_THAT(lines({.by = "queue"}), ElementsAre("astro work gpu 2"));
}

TEST_F(Books, ARunAsSlurmctldListedItGivesWayToSlurmdbds) {
    ledger::Run seen = run(at("2027-02-01"), 1h);
    EXPECT_TRUE(Settlement(ledger, tariffs, {}).charge_unreported(seen, seen.ended));
    ledger::Run reported = seen;
    reported.ended += 3600;
    reported.elapsed += 1h;
    charge(reported);
    EXPECT_FALSE(Settlement(ledger, tariffs, {}).charge_unreported(seen, seen.ended));
    EXPECT_EQ(figures("2027-02-01"), "0 2");
}

TEST_F(Books, TheSameRunOnAnotherClusterIsAnother) {
    const ledger::Run one = run(at("2027-02-01"), 1h);
    charge(one);
    Ledger other(Database(ledger.database().location()), "other");
    EXPECT_TRUE(Settlement(other, tariffs, {}).charge(one, one.ended));
    EXPECT_EQ(figures("2027-02-01"), "0 2");
}

TEST_F(Books, NamesAndNotesStayText) {
    const std::string odd = R"(a'b"c\ :v1 ? %_ é 計算 😀)";
    add_grants(ledger, {{{odd, "gpu"}, {{}, one_unit}, odd}}, signed_on("2027-01-01"));
    grant(5);
    add_grants(ledger, {{{"ASTRO ", "gpu"}, {{}, one_unit}}}, signed_on("2027-01-01"));
    EXPECT_EQ(figures("2027-01-01"), "5 0");
    EXPECT_THAT(
        texts_of(statement(ledger, {.by = "entry"}, std::set{odd})),
        ElementsAre(fmt::format("2027-01-01 12:00:00 grant {0} gpu granted    root {0} 1", odd)));
}

} // namespace
} // namespace mortise::ledger
