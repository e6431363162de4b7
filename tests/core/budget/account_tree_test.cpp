#include "books_support.hpp"
#include "budget/ledger/invoice.hpp"

#include <random>

namespace mortise::ledger {
namespace {

using testing::ElementsAre;

/// The university has the faculty, and that has astro and bio.
class BooksOfATree : public Books {
protected:
    BooksOfATree() {
        for (const auto& [project, parent] : Parents{{"university", ""},
                                                     {"faculty", "university"},
                                                     {"astro", "faculty"},
                                                     {"bio", "faculty"}})
            ledger.set_parent(project, on("2027-01-01"), parent);
    }

    [[nodiscard]] Report invoice_for(std::string_view period) const {
        return invoice(ledger, {.period = parse_period(period)}, std::nullopt, pools,
                       on("2028-01-01"));
    }
};

TEST_F(BooksOfATree, AnAccountPaysWithItsOwnAndThenWithTheNearestSharedGrant) {
    grant(2);
    share("faculty", 3);
    share("university", 100);
    charge(run(at("2027-02-01"), 9h));
    EXPECT_EQ(figures("2027-02-01"), "2 2");
    EXPECT_EQ(figures("2027-02-01", "faculty"), "3 3");
    EXPECT_EQ(figures("2027-02-01", "university"), "100 4");
    EXPECT_EQ(funds("2027-02-01").passed_up, 7 * one_unit);
}

TEST_F(BooksOfATree, AGrantThatIsNotSharedPaysForNobodyBelow) {
    ledger.add("grant", {"faculty", "gpu"}, {{}, 50 * one_unit}, signed_on("2027-01-01"));
    share("faculty", 1);
    share("university", 10);
    charge(run(at("2027-02-01"), 4h));
    EXPECT_EQ(figures("2027-02-01", "faculty"), "51 1");
    EXPECT_EQ(figures("2027-02-01", "university"), "10 3");
}

TEST_F(BooksOfATree, ARefundGoesBackToWhoPaid) {
    grant(1);
    share("faculty", 10);
    charge(run(at("2027-02-01"), 4h));
    refund(ledger, "1", {}, signed_on("2027-02-02"));
    EXPECT_EQ(figures("2027-02-02"), "1 0");
    EXPECT_EQ(figures("2027-02-02", "faculty"), "10 0");
}

TEST_F(BooksOfATree, AnAccountThatMovesLeavesItsPastUseBehind) {
    share("faculty", 10);
    share("university", 10);
    charge(run(at("2027-02-01"), 4h));
    ledger.set_parent("astro", on("2027-03-01"), "university");
    charge(run(at("2027-03-02"), 1h));
    EXPECT_EQ(figures("2027-03-02", "faculty"), "10 4");
    EXPECT_EQ(figures("2027-03-02", "university"), "10 1");
}

TEST_F(BooksOfATree, ACapCountsTheUseUnderTheGrantsInForce) {
    share("faculty", 10, "2027Q1");
    share("faculty", 10, "2027Q2");
    ledger.add_cap(gpu, "ann", 5 * one_unit, signed_on("2027-01-01"));
    charge(run(at("2027-02-01"), 4h));
    EXPECT_EQ(funds("2027-03-31").members.at("ann").used, 4 * one_unit);
    EXPECT_EQ(funds("2027-04-01").members.at("ann").used, 0);
    ledger.add_cap(gpu, "ann", std::nullopt, signed_on("2027-02-02"));
    EXPECT_FALSE(funds("2027-03-31").members.at("ann").cap);
}

TEST_F(BooksOfATree, AnInvoiceGoesFromTheOpeningToTheClose) {
    grant(10, "2027Q1");
    grant(5, "2027Q1", true);
    share("faculty", 20, "2027Q2");
    charge(run(at("2027-02-01"), 4h));
    charge(run(at("2027-05-01"), 8h));
    // Opening, granted, shared, written off, used, lapsed and closing.
    EXPECT_THAT(texts_of(invoice_for("2027Q1")), ElementsAre("astro gpu 0 15 0 0 4 6 5"));
    EXPECT_THAT(texts_of(invoice_for("2027Q2")),
                ElementsAre("astro gpu 5 0 3 0 8 0 0", "faculty gpu 0 20 -3 0 0 17 0"));
}

/// Whatever was entered, and in whichever order.
TEST_F(BooksOfATree, UpdatesEqualAFreshReckoningAndInvoicesEqualBalances) {
    std::mt19937 random(1); // NOLINT(cert-msc*,bugprone-random-generator-seed)
    const std::array<std::string, 4> projects{"university", "faculty", "astro", "bio"};
    const std::array periods{"", "2027", "2027Q1", "2027Q2", "2027-05", "2027Q4"};
    const Day today = on("2027-11-01");
    Reckoning kept(ledger, pools, today);
    for (int step = 0; step < 150; ++step) {
        const std::string& project = projects.at(random() % projects.size());
        const Period period = parse_period(periods.at(random() % periods.size()), "", "");
        const auto size = static_cast<int>(random() % 30 + 1);
        kept.update(ledger.transact([&] {
            if (random() % 4 == 0)
                ledger.add("grant", {project, "gpu"},
                           {{period, period.has_end() && random() % 3 == 0, random() % 2 == 0},
                            size * one_unit},
                           signed_on("2027-01-01"));
            else
                charge(run(at("2027-01-01") + static_cast<Time>(random() % 290) * 86400,
                           std::chrono::hours(size), 1, project));
        }));
        if (step % 10 != 9)
            continue;
        const Report report = invoice(ledger, {}, std::nullopt, pools, today);
        ASSERT_FALSE(report.lines.empty());
        Amount shared = 0;
        for (const ReportLine& line : report.lines) {
            const auto& name = std::get<std::string>(line.front());
            const Funds fresh = funds("2027-11-01", name);
            EXPECT_EQ(kept.funds().of({name, "gpu"}).left, fresh.left) << step << name;
            EXPECT_EQ(kept.funds().of({name, "gpu"}).used, fresh.used) << step << name;
            EXPECT_EQ(std::get<Amount>(line.back()), fresh.remaining()) << step << name;
            shared += std::get<Amount>(line.at(4));
        }
        EXPECT_EQ(shared, 0) << step;
    }
}

} // namespace
} // namespace mortise::ledger
