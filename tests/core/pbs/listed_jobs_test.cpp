#include "pbs/core/listed_jobs.hpp"
#include "support.hpp"

namespace mortise::pbs {
namespace {

std::vector<Job> as_listed(const std::vector<status::Job>& jobs) {
    return as_pbs_jobs(jobs.size(), [&](std::size_t position) { return jobs[position]; }, 1000, {});
}

TEST(ListedJobs, HaveTorquesStates) {
    const auto state_of = [](const status::Job& job) { return as_listed({job}).at(0).state; };
    EXPECT_EQ(state_of({.state = "pending", .priority = 1}), 'Q');
    EXPECT_EQ(state_of({.state = "pending", .priority = 0}), 'H');
    EXPECT_EQ(state_of({.state = "pending", .dependency = "afterok:1", .priority = 1}), 'H');
    EXPECT_EQ(state_of({.state = "pending", .priority = 1, .eligible = 2000}), 'W');
    EXPECT_EQ(state_of({.state = "pending", .restarts = 1, .priority = 1, .eligible = 2000}), 'Q');
    EXPECT_EQ(state_of({.state = "running"}), 'R');
    EXPECT_EQ(state_of({.state = "cancelled", .ending = true}), 'E');
    EXPECT_EQ(state_of({.state = "failed"}), 'C');
}

TEST(ListedJobs, TheComponentsOfAHeterogeneousJobAreOneInAnyOrder) {
    const auto jobs = as_listed(
        {{.id = 8, .het_job = 7, .het_offset = 1, .cpus = 4}, {.id = 7, .het_job = 7, .cpus = 2}});
    ASSERT_EQ(jobs.size(), 1U);
    EXPECT_EQ(jobs[0].slurm_id, 7U);
    EXPECT_EQ(jobs[0].cpus, 6U);
}

} // namespace
} // namespace mortise::pbs
