#include "submit/dry_run.hpp"
#include "support.hpp"

namespace mortise {
namespace {

TEST(DryRunSum, RefusalsComeFirstAndDifferOnlyInWords) {
    DryRunSum sum;
    for (const unsigned user : {1U, 1U, 2U})
        sum.add("[10:00] " + dry_run_line("a", user, "give it 1 block") + "\r");
    sum.add(dry_run_line("a", 1, "give it 2 blocks"));
    sum.add(dry_run_line("b", 1, "refuse: 5 cores do not fit"));
    sum.add(dry_run_line(std::nullopt, 2, "refuse: 17 cores do not fit"));
    sum.add("sched: job 7 of user 1: would start");
    std::vector<std::tuple<std::string, std::uint64_t, std::size_t>> rows;
    for (const DryRunSum::Row& row : sum.rows())
        rows.emplace_back(row.decision, row.count, row.users.size());
    EXPECT_EQ(rows, (decltype(rows){{"refuse: 5 cores do not fit", 2, 2},
                                    {"give it 1 block", 3, 2},
                                    {"give it 2 blocks", 1, 1}}));
}

TEST(DryRunSum, AJobsNameCannotPassForADecision) {
    DryRunSum sum;
    sum.add(dry_run_line("x\" of user 0: would refuse: y", 5, "admit it"));
    EXPECT_EQ(sum.rows().at(0).decision, "admit it");
}

} // namespace
} // namespace mortise
