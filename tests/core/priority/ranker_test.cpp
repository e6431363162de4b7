#include "priority/ranker.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

namespace mortise {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class SiteFactors : public testing::Test {
protected:
    WaitingJob& add(std::vector<Gres> gres, std::uint32_t own_priority = 0,
                    std::uint64_t cpus = 1) {
        const auto id = static_cast<std::uint32_t>(state.jobs.size() + 1);
        own[id] = own_priority;
        return state.jobs.emplace_back(WaitingJob{
            .id = id,
            .priority = own_priority + std::uint32_t{usual_factor},
            .factor = usual_factor,
            .request = Request{.cpus_per_task = cpus, .gres_per_node = std::move(gres)}});
    }

    /// As Slurm has it after a round of the daemon, which a second must not change.
    std::vector<std::uint32_t> order(const Standings& standings = {}) {
        apply(ranker.changes(index, state, standings));
        EXPECT_THAT(ranker.changes(index, state, standings), IsEmpty());
        std::vector<WaitingJob> jobs = state.jobs;
        std::ranges::stable_sort(jobs, std::greater{}, &WaitingJob::priority);
        std::vector<std::uint32_t> ids;
        std::ranges::transform(jobs, std::back_inserter(ids), &WaitingJob::id);
        return ids;
    }

    void apply(const std::vector<FactorChange>& changes) {
        for (const auto& [id, factor] : changes) {
            WaitingJob& job = state.jobs.at(id - 1);
            job.factor = factor;
            job.priority =
                static_cast<std::uint32_t>(std::max<std::int64_t>(own.at(id) + factor, 1));
        }
    }

    void occupy_gpus() { state.nodes = {{"n1", 2, 0, {{"gpu", "v100", 2}}}}; }

    const Gres gpu{"gpu"};
    const Gres card{"fpga"};
    ShapeIndex index{parse_site("[[nodes]]\nnames='n1'\nsockets=1\ncores_per_socket=8\nmemory='8G'"
                                "\ngpus={type='v100',count=2}\n"
                                "fpgas={type='arria10'}\n[[queues]]\nname='q'\nkeep={}",
                                "site.toml")};
    QueueState state{.now = 100, .nodes = {{"n1", 5}}, .oldest_start = 50};
    std::map<std::uint32_t, std::int64_t> own; ///< what the site gives each job
    Ranker ranker;
};

TEST_F(SiteFactors, LiftsOneJobForEachIdleDeviceInTheSitesOrderAndNoFurther) {
    add({}, 100);
    add({gpu}, 10);
    add({gpu}, 30);
    add({gpu}, 20);
    add({card});
    EXPECT_THAT(order(), ElementsAre(3, 4, 5, 1, 2));
    EXPECT_EQ(state.jobs[4].priority, state.jobs[0].priority + 1);
    EXPECT_EQ(state.jobs[0].factor, usual_factor);
}

TEST_F(SiteFactors, FairShareChoosesWhomToLiftAndASpentJobIsLast) {
    for (int count = 0; count < 4; ++count)
        add({gpu});
    add({}, 5000);
    EXPECT_THAT(order({{1, {true, 900}}, {3, {false, 500}}, {4, {false, 700}}}),
                ElementsAre(4, 3, 5, 2, 1));
}

TEST_F(SiteFactors, AJobThatNamesANodeOutOfServiceClaimsNothing) {
    add({});
    add({gpu}).request = Request{.required_nodes = "n1", .gres_per_node = {gpu}};
    state.nodes.clear();
    EXPECT_THAT(order(), ElementsAre(1, 2));
    state.nodes = {{"n1"}};
    EXPECT_THAT(order(), ElementsAre(2, 1));
}

TEST_F(SiteFactors, AnArrayClaimsManyDevices) {
    add({});
    add({gpu}).members = 9;
    add({gpu});
    EXPECT_THAT(order(), ElementsAre(2, 1, 3));
}

TEST_F(SiteFactors, PlainJobsPassThoseThatWaitForADeviceAndFallBackFromTheTail) {
    add({gpu});
    add({});
    add({});
    occupy_gpus();
    EXPECT_THAT(order(), ElementsAre(2, 3, 1));
    state.nodes = {{"n1", 5}};
    EXPECT_THAT(ranker.changes(index, state),
                ElementsAre(FactorChange{3, usual_factor}, FactorChange{2, usual_factor}));
}

TEST_F(SiteFactors, ALargeJobIsNotPassedButAHeldOneIs) {
    state.nodes = {{"n1", 6, 0, {{"gpu", "v100", 1}}}};
    add({});
    add({gpu}).eligible = false;
    add({{"gpu", "", 2}});
    add({gpu});
    EXPECT_THAT(order(), ElementsAre(3, 4, 1, 2));
}

TEST_F(SiteFactors, ANewcomerRefreshesTheAgeOfThoseLiftedBefore) {
    add({}, 100);
    add({gpu}, 50);
    EXPECT_THAT(order(), ElementsAre(2, 1));
    add({gpu}, 49);
    own[2] += 30; // which Slurm counts only at a job's next change
    own[3] += 30;
    EXPECT_THAT(order(), ElementsAre(2, 3, 1));
}

TEST_F(SiteFactors, RoundsThatASlowControllerCutsShortReachTheLastJob) {
    add({gpu}, 100);
    occupy_gpus();
    for (std::uint32_t priority = 50; priority > 45; --priority)
        add({}, priority);
    JobIds just_changed;
    for (int round = 0; round < 5; ++round) {
        const FactorChange first = ranker.changes(index, state, {}, just_changed).at(0);
        apply({first});
        just_changed.insert(first.job);
    }
    EXPECT_THAT(ranker.changes(index, state), IsEmpty());
    EXPECT_THAT(order(), ElementsAre(2, 3, 4, 5, 6, 1));
}

TEST_F(SiteFactors, ANiceJobIsLiftedThoughSlurmHidesItsPriority) {
    add({});
    WaitingJob& nice = add({gpu});
    own[2] = -(nice.nice = 90'000);
    nice.priority = 1;
    EXPECT_THAT(order(), ElementsAre(2, 1));
}

TEST_F(SiteFactors, AJobWithPrecedenceYieldsOnlyToJobsOnKeptCores) {
    using Change = std::function<void(WaitingJob&)>;
    for (const Change& put_first : std::vector<Change>{
             [](WaitingJob& job) { job.qos_priority = 10; },
             [](WaitingJob& job) { job.is_fixed = true; }, [](WaitingJob& job) { job.nice = -100; },
             [&](WaitingJob&) { state.oldest_start = ++state.now; },
             [&](WaitingJob&) { state.now += Ranker::longest_patience.count(); }}) {
        state = {.now = 100, .nodes = {{"n1", 3}}, .oldest_start = 50};
        ranker = {};
        add({}, 100, 5);
        add({gpu});
        add({gpu}, 0, 3);
        EXPECT_THAT(order(), ElementsAre(2, 3, 1));
        put_first(state.jobs.front());
        EXPECT_THAT(order(), ElementsAre(2, 1, 3));
    }
}

TEST_F(SiteFactors, AnOverdueJobPassesAnEndlessArray) {
    add({gpu}, 0, 3).members = 1000;
    add({}, 0, 5);
    EXPECT_THAT(order(), ElementsAre(1, 2));
    --state.jobs.front().members;
    state.oldest_start = ++state.now;
    EXPECT_THAT(order(), ElementsAre(2, 1));
}

TEST_F(SiteFactors, AnUrgentJobThatWaitsForADeviceIsPassedOnlyIfItNeedsNoSpareCore) {
    occupy_gpus();
    add({gpu}, 100, 4).qos_priority = 10;
    add({});
    EXPECT_THAT(order(), ElementsAre(1, 2));
    state.jobs.front().request = Request{.gres_per_node = {gpu}};
    EXPECT_THAT(order(), ElementsAre(2, 1));
}

} // namespace
} // namespace mortise
