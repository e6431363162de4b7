#include "near/near_plan.hpp"
#include "near/task_cores.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

namespace mortise {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Site near_site(std::string_view more = "") {
    return parse_site(fmt::format("[[nodes]]\nnames = 'n1'\nsockets = 2\ncores_per_socket = 4\n"
                                  "memory = '8G'\ngpus = [{{ type = 'a', cores = '2-3' }}, "
                                  "{{ type = 'a', cores = '0-1' }}, "
                                  "{{ type = 'a', socket = 1, count = 2 }}]\n"
                                  "[[queues]]\nname = 'all'\nnear = true\n{}\n",
                                  more),
                      "site.toml");
}

Request one_gpu(std::uint64_t cpus) {
    return {.queues = "all", .cpus_per_task = cpus, .gres_per_node = {{"gpu"}}};
}

TEST(Near, BindsOnlyAJobThatFitsBesideItsDevices) {
    const ShapeIndex index(near_site());
    EXPECT_EQ(plan_near(index, one_gpu(4), {}, false).value_or(NearPlan{}).cores_on_socket, 4U);
    EXPECT_FALSE(plan_near(index, one_gpu(5), {}, false));
    EXPECT_FALSE(plan_near(index, {.queues = "all"}, {}, false));
    Request unbound = one_gpu(1);
    unbound.disables_binding = true;
    EXPECT_FALSE(plan_near(index, unbound, {}, false));
}

TEST(Near, LeavesTheSocketsOtherDeviceWhatIsKeptForIt) {
    const ShapeIndex index(near_site("keep = { cores = 1 }"));
    EXPECT_TRUE(plan_near(index, one_gpu(3), {}, true));
    EXPECT_FALSE(plan_near(index, one_gpu(4), {}, true));
}

TEST(Near, AJobWithinItsKeptShareNeverWaitsForASocket) {
    const ShapeIndex index(near_site("keep = { cores = 1 }"));
    EXPECT_FALSE(plan_near(index, one_gpu(1), {}, false));
    EXPECT_TRUE(plan_near(index, one_gpu(1), {}, true));
}

TEST(TaskCores, EachGpuHasItsPartOfTheNearestCores) {
    const Hardware hardware = near_site().groups[0].hardware;
    const StepShare step{{0, 1, 2, 3, 4, 5, 6, 7}, {0, 1, 2, 3}, 2};
    EXPECT_THAT(cores_for_task(hardware, step, {0}), ElementsAre(2, 3));
    EXPECT_THAT(cores_for_task(hardware, step, {1}), ElementsAre(0, 1));
    EXPECT_THAT(cores_for_task(hardware, step, {3}), ElementsAre(6, 7));
    EXPECT_THAT(cores_for_task(hardware, step, {0, 1, 2, 3}), IsEmpty());
}

TEST(TaskCores, NoTaskLosesCpusByMoving) {
    const Hardware hardware = near_site().groups[0].hardware;
    EXPECT_THAT(cores_for_task(hardware, {{0, 1}, {0, 1}, 1}, {1}), ElementsAre(1));
    EXPECT_THAT(cores_for_task(hardware, {{0, 1, 2, 4}, {0, 2}, 2}, {0}), IsEmpty());
}

} // namespace
} // namespace mortise
