#include "request/queue_settings.hpp"
#include "support.hpp"

namespace mortise {
namespace {

const std::vector<Gres> one_gpu{{"gpu"}};

TEST(QueueSettings, DefaultsFillOnlyWhatIsOpen) {
    const QueueSettings settings{
        .default_memory = {500, true}, .memory_per_gpu = 7000, .cpus_per_gpu = 3};
    EXPECT_EQ(completed({}, settings), Request{.memory_per_cpu = 500});
    EXPECT_EQ(completed({.gres_per_task = one_gpu}, settings),
              (Request{.cpus_per_gpu = 3, .memory_per_gpu = 7000, .gres_per_task = one_gpu}));
    const Request whole{.cpus_per_task = 1, .memory_per_node = 9, .gres_per_job = one_gpu};
    EXPECT_EQ(completed(whole, settings), whole);
}

TEST(QueueSettings, MemoryPastTheLimitTakesMoreCpus) {
    const QueueSettings settings{.max_memory = {3000, true}};
    EXPECT_EQ(completed({.cpus_per_task = 2, .memory_per_cpu = 7000}, settings),
              (Request{.cpus_per_task = 6, .memory_per_cpu = 2334}));
    EXPECT_EQ(completed({.memory_per_node = 46080}, settings).min_cpus_per_node, 16U);
    EXPECT_EQ(completed({.memory_per_node = 3000}, settings).min_cpus_per_node, 0U);
}

TEST(QueueSettings, SeveralQueuesGiveTheFirstsDefaultsAndEveryLimit) {
    const std::vector<QueueSettings> known{
        {.name = "a", .default_memory = {100, true}, .max_memory = {4000, true}},
        {.name = "b",
         .default_memory = {200, true},
         .max_memory = {2000, true},
         .exclusive = true}};
    const QueueSettings both = settings_for(known, "none,a,b");
    EXPECT_EQ(both.default_memory.size, 100U);
    EXPECT_EQ(both.max_memory.size, 2000U);
    EXPECT_TRUE(both.exclusive);
    EXPECT_EQ(settings_for(known, "none"), QueueSettings{});
}

} // namespace
} // namespace mortise
