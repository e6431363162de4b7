#include "priority/ranker.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

namespace mortise {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class SiteFactors : public testing::Test {
protected:
    void add(std::uint32_t id, Tier tier, std::vector<Gres> gres, std::uint32_t base = 0,
             std::uint64_t cpus = 1) {
        state.jobs.push_back(
            {.id = id,
             .priority = factor_of(tier) + base,
             .factor = factor_of(tier),
             .request = Request{.cpus_per_task = cpus, .gres_per_node = std::move(gres)}});
    }
    std::vector<FactorChange> changes() { return ranker.changes(index, state); }
    static FactorChange to(std::uint32_t job, Tier tier) { return {job, factor_of(tier)}; }

    const Gres gpu{"gpu"};
    const Gres card{"fpga"};
    ShapeIndex index{parse_site("[[nodes]]\nnames='n1'\nsockets=1\ncores_per_socket=8\nmemory='8G'"
                                "\ngpus={type='v100',count=2}\n"
                                "fpgas={type='arria10'}\n[[queues]]\nname='q'\nkeep={}",
                                "site.toml")};
    QueueState state{.now = 100, .nodes = {{"n1", 5}}, .oldest_start = 50};
    Ranker ranker;
};

TEST_F(SiteFactors, LiftsOneJobForEachIdleDeviceInTheSitesOrder) {
    add(1, Tier::plain, {});
    add(2, Tier::level, {gpu}, 10);
    add(3, Tier::level, {gpu}, 30);
    add(4, Tier::level, {gpu}, 20);
    add(5, Tier::level, {card});
    EXPECT_THAT(changes(),
                ElementsAre(to(3, Tier::lifted), to(4, Tier::lifted), to(5, Tier::lifted)));
}

TEST_F(SiteFactors, FairShareChoosesWhomToLiftAndASpentJobIsNever) {
    for (const std::uint32_t id : {1U, 2U, 3U, 4U})
        add(id, Tier::level, {gpu});
    const Standings standings{{1, {true, 900}}, {3, {false, 500}}, {4, {false, 700}}};
    EXPECT_THAT(ranker.changes(index, state, standings),
                ElementsAre(FactorChange{4, factor_of(Tier::lifted) + 700},
                            FactorChange{3, factor_of(Tier::lifted) + 500}, FactorChange{1, 900}));
}

TEST_F(SiteFactors, AJobThatNamesANodeOutOfServiceClaimsNothing) {
    state.nodes.clear();
    state.jobs.push_back({.id = 1,
                          .factor = factor_of(Tier::level),
                          .request = Request{.required_nodes = "n1", .gres_per_node = {gpu}}});
    state.oldest_start = state.now + 1; // which makes the first of a kind overdue
    EXPECT_THAT(changes(), IsEmpty());
    state.nodes = {{"n1"}};
    EXPECT_THAT(changes(), ElementsAre(to(1, Tier::overdue)));
}

TEST_F(SiteFactors, AnArrayClaimsManyDevices) {
    add(1, Tier::level, {gpu});
    add(2, Tier::level, {gpu});
    state.jobs.front().members = 9;
    EXPECT_THAT(changes(), ElementsAre(to(1, Tier::lifted)));
}

TEST_F(SiteFactors, DropsFromTheTailOnceTheDevicesAreBusy) {
    state.nodes = {{"n1", 2, 0, {{"gpu", "v100", 2}}}};
    add(1, Tier::lifted, {gpu});
    add(2, Tier::lifted, {gpu});
    EXPECT_THAT(changes(), ElementsAre(to(2, Tier::level), to(1, Tier::level)));
}

TEST_F(SiteFactors, ALargeJobIsNotPassedButAHeldOneIs) {
    state.nodes = {{"n1", 6, 0, {{"gpu", "v100", 1}}}};
    add(1, Tier::level, {gpu});
    add(2, Tier::level, {{"gpu", "", 2}});
    add(3, Tier::level, {gpu});
    state.jobs.front().eligible = false;
    EXPECT_THAT(changes(), ElementsAre(to(2, Tier::lifted), to(3, Tier::lifted)));
}

TEST_F(SiteFactors, ANewcomerRefreshesTheAgeOfThoseLiftedBefore) {
    add(1, Tier::lifted, {gpu});
    EXPECT_THAT(changes(), IsEmpty());
    add(2, Tier::level, {gpu});
    EXPECT_THAT(changes(),
                ElementsAre(FactorChange{1, factor_of(Tier::lifted) + 1}, to(2, Tier::lifted)));
}

TEST_F(SiteFactors, AnOverdueJobYieldsOnlyToJobsOnKeptCores) {
    add(1, Tier::plain, {}, 0, 5);
    add(2, Tier::lifted, {gpu});
    EXPECT_THAT(changes(), IsEmpty());
    state.now = 120;
    state.oldest_start = 110;
    state.jobs.pop_back();
    add(3, Tier::level, {gpu});
    add(4, Tier::level, {gpu}, 0, 3);
    EXPECT_THAT(changes(),
                ElementsAre(to(1, Tier::overdue), to(3, Tier::kept_only), to(4, Tier::lifted)));
}

TEST_F(SiteFactors, WithoutTheDaemonAllJobsAreLevel) {
    EXPECT_EQ(first_tier(index, {}, true), Tier::plain);
    EXPECT_EQ(first_tier(index, {.gres_per_job = {gpu}}, true), Tier::level);
    EXPECT_EQ(first_tier(index, {}, false), Tier::level);
}

} // namespace
} // namespace mortise
