#include "budget/ledger/entries.hpp"
#include "budget/ledger/settlement.hpp"
#include "budget/ledger/statement.hpp"
#include "budget_support.hpp"

#include <fstream>

namespace mortise::ledger {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Books : public InFolder {
protected:
    Books() { adopt_tariff(ledger, budgets_site().site(), at("2027-01-01", 0h)); }

    static Signature signed_on(std::string_view date) { return {"root", at(date), "why"}; }

    void grant(double units, std::string_view period = "", bool carry_over = false) {
        add_grants(ledger, {{gpu, {{parse_period(period, "", ""), carry_over}, from_units(units)}}},
                   signed_on("2027-01-01"));
    }

    ledger::Run run(Time started, std::chrono::seconds time, std::uint64_t gpus = 1) {
        ++last_job;
        return {{last_job, started},
                last_job,
                std::to_string(last_job),
                "astro",
                "ann",
                "work",
                "normal",
                gpus_on("gpu1", gpus),
                started,
                started + time.count(),
                time,
                0min};
    }

    bool charge(const ledger::Run& one, const Overtime& overtime = {}) {
        return Settlement(ledger, tariffs, overtime).charge(one, one.ended);
    }

    /// "granted used".
    [[nodiscard]] std::string figures(std::string_view date,
                                      const std::string& project = "astro") const {
        const Funds funds = ledger.funds({project, "gpu"}, on(date));
        return fmt::format("{} {}", format_amount(funds.granted), format_amount(funds.used));
    }

    [[nodiscard]] std::vector<std::string> lines(const Selection& selection) const {
        std::vector<std::string> texts;
        for (const ReportLine& line : statement(ledger, selection, std::nullopt).lines)
            texts.push_back(
                fmt::format("{} {}", fmt::join(line.cells, " "), format_amount(line.amount)));
        return texts;
    }

    const Budget gpu{"astro", "gpu"};
    Ledger ledger{root / "ledger.db", at("2027-01-01", 0h)};
    Tariffs tariffs;
    std::uint32_t last_job = 0;
};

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
    Funds funds = ledger.funds(gpu, on("2027-02-03"));
    EXPECT_EQ(funds.burn_rate, 2 * one_unit);
    EXPECT_EQ(funds.runs_out, on("2027-02-16"));
    grant(1000, "2027-02-10..2027-02-19");
    EXPECT_EQ(ledger.funds(gpu, on("2027-02-03")).runs_out, on("2027-02-26"));
    EXPECT_EQ(ledger.funds(gpu, on("2027-06-01")).runs_out, std::nullopt);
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
    EXPECT_EQ(ledger.number("SELECT count(*) FROM charges"), 2);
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
    transfer(ledger, gpu, "bio", 12 * one_unit, 0, signed_on("2027-02-01"));
    EXPECT_EQ(figures("2027-02-01"), "8 0");
    EXPECT_EQ(figures("2027-02-01", "bio"), "12 0");
    EXPECT_EQ(figures("2027-04-01", "bio"), "2 0");
    EXPECT_THAT(error_of([&] {
                    transfer(ledger, gpu, "bio", 8 * one_unit, one_unit, signed_on("2027-02-01"));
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
    EXPECT_THROW(ledger.query("DELETE FROM charges").exec(), SQLite::Exception);
    EXPECT_THROW(ledger.query("UPDATE grants SET amount = 1").exec(), SQLite::Exception);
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

TEST_F(Books, ACopyOpensWholeAndAStrangerIsRefused) {
    grant(10);
    charge(run(at("2027-02-01"), 2h));
    ledger.copy_to(root / "copy.db");
    Ledger copy(root / "copy.db", 0);
    EXPECT_EQ(copy.funds(gpu, on("2027-02-01")).remaining(), 8 * one_unit);
    EXPECT_THAT(copy.damage(), IsEmpty());
    copy.query("UPDATE days SET amount = 1").exec();
    EXPECT_THAT(copy.damage(), ElementsAre(HasSubstr("is not the sum of its charges")));

    copy.query("PRAGMA user_version = 2").exec();
    EXPECT_THAT(error_of([&] { Ledger(root / "copy.db", 0); }), HasSubstr("use a newer Mortise"));
    std::ofstream(root / "text.db") << std::string(200, 'x');
    EXPECT_THAT(error_of([&] { Ledger(root / "text.db", 0); }), HasSubstr("not a database"));
}

} // namespace
} // namespace mortise::ledger
