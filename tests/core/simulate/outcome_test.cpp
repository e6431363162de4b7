#include "simulate/core/advice.hpp"
#include "simulate/core/report.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

#include <numeric>

namespace mortise::simulate {
namespace {

using testing::HasSubstr;

class Outcomes : public testing::Test {
protected:
    /// It arrives at the start, and has the cores from `first_core` on.
    void add(Time started, Time ended, unsigned first_core, unsigned cores,
             std::optional<unsigned> gpu = {}) {
        status::Holding holding{"n1", std::vector<unsigned>(cores)};
        std::iota(holding.cores.begin(), holding.cores.end(), first_core);
        Allocation allocation{"n1", cores, 100};
        if (gpu) {
            holding.devices = {{gpu_kind, *gpu}};
            allocation.devices = {{"gpu"}};
        }
        playback.runs.push_back(
            {workload.arrivals.size(), started, ended, false, "q", allocation, {holding}});
        workload.arrivals.push_back({.project = "<b>",
                                     .request = {.min_nodes = 1, .max_nodes = 1},
                                     .cpus = cores,
                                     .devices = gpu ? 1U : 0U});
    }

    Site site = parse_site("[[nodes]]\nnames='n1'\nsockets=2\ncores_per_socket=4\nmemory='8G'\n"
                           "gpus=[{type='a',socket=0},{type='a',socket=1}]\n[[queues]]\nname='q'",
                           "site.toml");
    Workload workload{.span = 7200, .usual_need = {2, 0}};
    Playback playback;
};

TEST_F(Outcomes, CountUseStrandingWaitsAndBills) {
    add(0, 3600, 0, 5);        // leaves cores for one of the two GPUs
    add(1800, 9000, 5, 2, 0U); // on the other socket, and past the history's end
    playback.refusals["too large"] = 2;
    playback.never_started = 1;
    const Outcome outcome = measure(workload, playback, site);
    EXPECT_DOUBLE_EQ(outcome.device_use, 37.5);
    EXPECT_DOUBLE_EQ(outcome.core_use, 50);
    EXPECT_DOUBLE_EQ(outcome.stranded_device_hours, 1);
    EXPECT_EQ(std::tuple(outcome.misplaced, outcome.refused, outcome.device_wait.mean,
                         outcome.cpu_wait.longest),
              std::tuple(1U, 3U, 1800.0, 0.0));
    EXPECT_THAT(bills_of({&outcome, 1}),
                testing::IsSupersetOf(Grid{{"<b>, core-hours", "5.0"}, {"<b>, GPU-hours", "2.0"}}));
    EXPECT_THAT(page_of({&outcome, 1}, workload, "t"),
                testing::AllOf(HasSubstr("&#60;b&#62;"), testing::Not(HasSubstr("<b>"))));
}

TEST_F(Outcomes, APreemptedRunDoesNoWorkAndABorrowerStrandsNothing) {
    add(0, 7200, 0, 8);
    EXPECT_DOUBLE_EQ(measure(workload, playback, site).stranded, 100);
    site.queues.front().borrow = playback.runs.front().was_preempted = true;
    const Outcome outcome = measure(workload, playback, site);
    EXPECT_EQ(std::tuple(outcome.stranded, outcome.core_use, outcome.preempted),
              std::tuple(0.0, 0.0, 1U));
}

TEST_F(Outcomes, AdviceKeepsWhatDeviceJobsNeedButShutsNoJobOut) {
    EXPECT_THAT(sites_to_try(site, workload), testing::IsEmpty());
    add(0, 1, 0, 3, 0U);
    EXPECT_THAT(keep_lines(sites_to_try(site, workload).at(0)),
                HasSubstr("keep = { cores = 3, memory = \"3GiB\" }"));
    add(0, 1, 0, 4);
    EXPECT_THAT(keep_lines(sites_to_try(site, workload).at(0)), HasSubstr("cores = 2"));
    add(0, 1, 0, 8);
    EXPECT_THAT(sites_to_try(site, workload), testing::IsEmpty());
}

TEST(Advice, TakesWhatStrandsLeastAmongThoseThatUseDevicesAsWell) {
    const Outcome stock{.device_use = 80, .stranded = 10};
    const std::vector<Outcome> tried{{.device_use = 79.9, .stranded = 9.5},
                                     {.device_use = 85, .stranded = 6},
                                     {.device_use = 84.5, .stranded = 2},
                                     {.device_use = 82, .stranded = 0},
                                     {.device_use = 90, .refused = 1}};
    EXPECT_EQ(best_of(stock, tried), 2U);
    EXPECT_EQ(best_of(stock, std::span(tried).first(1)), std::nullopt);
}

} // namespace
} // namespace mortise::simulate
