#include "balances_support.hpp"

namespace mortise::budget {
namespace {

class FundingLine : public Committing {
protected:
    /// "+2 -3_4-5" releases job 2, and holds two members of array 3.
    std::string changes(std::vector<LiveJob> jobs) {
        list(std::move(jobs));
        std::string text;
        for (const HoldChange& change : balances.review().changes)
            text += (text.empty() ? "" : " ") + std::string(change.has_funds ? "+" : "-") +
                    (change.members.empty() ? std::to_string(change.job) : change.members);
        return text;
    }

    static PricedJob array_of(std::uint64_t members) {
        PricedJob wanted = hour;
        wanted.members = members;
        return wanted;
    }

    static inline const PricedJob hour = priced("gpu", 60);
};

TEST_F(FundingLine, TheOldestAreReleasedAsFundsComeFree) {
    fund("gpu", 3);
    EXPECT_EQ(changes({job(1, hour, Stage::running), unfunded(2, hour), unfunded(3, hour),
                       unfunded(4, hour)}),
              "+2 +3");
}

TEST_F(FundingLine, SmallJobsDoNotStarveALargeOneUnlessItIsHopeless) {
    const std::vector jobs{job(1, hour, Stage::running), unfunded(2, priced("gpu", 180)),
                           unfunded(3, hour)};
    fund("gpu", 3);
    EXPECT_EQ(changes(jobs), "");
    fund("gpu", 2);
    EXPECT_EQ(changes(jobs), "+3");
}

TEST_F(FundingLine, AJobOfTwoPoolsKeepsItsFundsFromALaterJobOfItsUser) {
    PricedJob both = hour;
    both.request.gres_per_node.push_back({"fpga"});
    fund("gpu", 3);
    fund("fpga", 100, 90);
    fund("fpga", 100, 0, "bio");
    EXPECT_EQ(
        changes({job(1, hour, Stage::running), job(2, both), unfunded(3, priced("gpu", 180))}), "");
}

TEST_F(FundingLine, FundsChangeHandsOnlyOnceTheFirstJobIsSeenHeld) {
    fund("gpu", 1);
    balances.set_qos_priorities({{"high", 10}});
    PricedJob urgent = hour;
    urgent.qos = "high";
    EXPECT_EQ(changes({job(1, hour), unfunded(2, urgent)}), "-1");
    EXPECT_EQ(changes({unfunded(1, hour), unfunded(2, urgent)}), "+2");
}

TEST_F(FundingLine, AHeavyUserGoesBehindALightOne) {
    fund("gpu", 11, 10);
    EXPECT_EQ(changes({unfunded(1, hour), unfunded(2, priced("gpu", 60, "astro", "bob"))}), "+2");
    const Standings standings = balances.review().standings;
    EXPECT_LT(standings.at(1).fair_share, standings.at(2).fair_share);
}

TEST_F(FundingLine, AJobThatCannotStartAnyhowKeepsNobodyFromFunds) {
    fund("gpu", 1);
    LiveJob later = unfunded(1, hour);
    later.begins = ledger::now() + 3600;
    LiveJob after = unfunded(2, hour);
    after.dependency = "afterok:4(unfulfilled)";
    LiveJob own = unfunded(3, hour);
    own.funding.own_hold = HeldBy::user;
    EXPECT_EQ(changes({later, after, own, unfunded(4, hour)}), "+4");
}

TEST_F(FundingLine, AnArrayGetsAsManyMembersAsArePaidFor) {
    fund("gpu", 3);
    LiveJob array = unfunded(1, array_of(500));
    array.members = "1-500";
    EXPECT_EQ(changes({array}), "+1_1-3");

    fund("gpu", 9980);
    array = job(1, array_of(10'000));
    array.members = "1-10000";
    EXPECT_EQ(changes({array, job(2, hour)}), "-1_9981-10000 -2");
}

TEST_F(FundingLine, ARequeuedJobWaitsAndAnOperatorHasTheLastWord) {
    fund("gpu", 0.5);
    LiveJob again = job(1, hour);
    again.restarts = 1;
    EXPECT_EQ(changes({again}), "-1");
    again.funding.waived_at = 1;
    EXPECT_EQ(changes({again}), "");
    EXPECT_EQ(changes({job(2, hour, Stage::waiting, "")}), ""); // from before the budgets
}

TEST(Holds, AJobGetsItsOwnBackWithItsFunds) {
    Funding funding{"1"};
    HeldBy now = HeldBy::user;
    const auto after = [&](HoldRequest request) {
        return now = apply_hold(request, funding, 0, now).value_or(now);
    };
    EXPECT_EQ(after(HoldRequest::stop_for_funds), HeldBy::administrator);
    EXPECT_EQ(after(HoldRequest::release_with_funds), HeldBy::user);

    after(HoldRequest::stop_for_funds);
    EXPECT_EQ(after(HoldRequest::release), HeldBy::administrator);
    EXPECT_EQ(after(HoldRequest::release_with_funds), HeldBy::nobody);

    after(HoldRequest::stop_for_funds);
    after(HoldRequest::administrator_hold);
    after(HoldRequest::release);
    EXPECT_EQ(after(HoldRequest::release_with_funds), HeldBy::administrator);

    after(HoldRequest::stop_for_funds);
    EXPECT_EQ(after(HoldRequest::operator_release), HeldBy::administrator);
    EXPECT_EQ(after(HoldRequest::operator_release), HeldBy::nobody);
    EXPECT_TRUE(funding.is_exempt(0) && !funding.is_exempt(1));
    EXPECT_EQ(after(HoldRequest::stop_for_funds), HeldBy::nobody); // from a list that is older
}

} // namespace
} // namespace mortise::budget
