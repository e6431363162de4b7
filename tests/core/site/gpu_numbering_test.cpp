#include "site/gpu_numbering.hpp"
#include "support.hpp"

namespace mortise {
namespace {

Hardware medley() {
    return {.gpus = {{.type = "k40"},
                     {.type = "arc", .vendor = Vendor::intel},
                     {.type = "p100"},
                     {.type = "k40"}}};
}

} // namespace

TEST(GpuNumbering, SlurmGathersTypes) {
    EXPECT_THAT(slurm_gpu_order(medley()), testing::ElementsAre(0, 3, 1, 2));
}

TEST(GpuNumbering, EachRuntimeCountsOnlyItsOwnCards) {
    EXPECT_EQ(show_gpus(medley(), "1,2"),
              (EnvironmentEdits{{"CUDA_VISIBLE_DEVICES", "2"},
                                {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
                                {"ZE_AFFINITY_MASK", "0"},
                                {"ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"}}));
}

TEST(GpuNumbering, NoneMeansNoneToEveryRuntime) {
    EXPECT_EQ(hide_gpus(medley()),
              (EnvironmentEdits{{"CUDA_VISIBLE_DEVICES", ""}, {"ZE_AFFINITY_MASK", "-1"}}));
}

TEST(GpuNumbering, AnythingButAnIndexOfThisNodeIsLeftAlone) {
    for (const char* list : {"GPU-8f3a", "4", "-1"})
        EXPECT_EQ(show_gpus(medley(), list), EnvironmentEdits{}) << list;
}

} // namespace mortise
