#include "site/visible_gpus.hpp"

#include "support.hpp"

namespace mortise {
namespace {

using testing::IsEmpty;

constexpr const char* cuda = "CUDA_VISIBLE_DEVICES";
constexpr const char* rocr = "ROCR_VISIBLE_DEVICES";
constexpr const char* level_zero = "ZE_AFFINITY_MASK";

class VisibleGpus : public testing::Test {
protected:
    void have(std::vector<Gpu> gpus) {
        site = plain_site({{.names = {"n"}, .hardware = {.gpus = std::move(gpus)}}});
        site.queues.front().share = Share::blocks;
    }

    /// What gres/gpu sets where gres.conf has no Flags.
    static GpuVariables listing(const std::string& indices) {
        return {{cuda, indices},
                {rocr, indices},
                {level_zero, indices},
                {"GPU_DEVICE_ORDINAL", indices},
                {"SLURM_STEP_GPUS", indices},
                {"SLURM_GPUS_ON_NODE", "1"}};
    }

    [[nodiscard]] EnvironmentEdits edits_for(const GpuVariables& variables) const {
        return select_gpus(site, "n", slurm, variables, variables);
    }

    [[nodiscard]] EnvironmentEdits shown(const std::string& indices) const {
        return edits_for(listing(indices));
    }

    Site site;
    SlurmGpus slurm;
    const std::vector<Gpu> medley{{.type = "k40"},
                                  {.type = "arc", .vendor = Vendor::intel},
                                  {.type = "p100"},
                                  {.type = "k40"}};
    const Gpu instinct{.type = "mi250", .vendor = Vendor::amd};
};

TEST_F(VisibleGpus, EachRuntimeCountsOnlyItsOwnCards) {
    have(medley);
    EXPECT_EQ(shown("1,2"), (EnvironmentEdits{{cuda, "2"},
                                              {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
                                              {level_zero, "0"},
                                              {"ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"},
                                              {"ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE"}}));
}

TEST_F(VisibleGpus, NoneMeansNoneToEveryRuntime) {
    have(medley);
    EXPECT_EQ(edits_for({}), (EnvironmentEdits{{cuda, ""}, {level_zero, "-1"}}));
}

TEST_F(VisibleGpus, GpusAreHiddenBesideKeptCoresAndNotInAPlainQueue) {
    have({{.type = "k40"}});
    site.queues.front().share = Share::cores;
    EXPECT_THAT(edits_for({}), IsEmpty());
    site.queues.front().keep = Keep{};
    EXPECT_EQ(edits_for({}), (EnvironmentEdits{{cuda, ""}}));
}

TEST_F(VisibleGpus, GpusForWhichSlurmSetsNoVariableAreNotHidden) {
    have({{.type = "k40"}});
    EXPECT_THAT(edits_for({{"SLURM_GPUS_ON_NODE", "1"}}), IsEmpty());
}

TEST_F(VisibleGpus, ATaskThatLostItsVariablesGetsThoseOfItsStep) {
    have(medley);
    const EnvironmentEdits edits =
        select_gpus(site, "n", slurm, listing("0,1"), {{"SLURM_GPUS_ON_NODE", "2"}});
    EXPECT_EQ(edits.at(cuda), "0,2");
    EXPECT_EQ(edits.at("SLURM_STEP_GPUS"), "0,1");
}

TEST_F(VisibleGpus, AnythingButAnIndexOfThisNodeIsLeftAlone) {
    have(medley);
    for (const char* list : {"GPU-8f3a", "4", "-1"})
        EXPECT_THAT(shown(list), IsEmpty()) << list;
}

TEST_F(VisibleGpus, AGpuIsKnownByAnyOfSlurmsFilesForIt) {
    have({{.type = "k40", .file = "/dev/nvidia1"}, {.type = "k40", .file = "/dev/nvidia0"}});
    slurm.files = {{"/dev/other", "/dev/nvidia0"}, {"/dev/nvidia1"}};
    EXPECT_EQ(shown("0").at(cuda), "1");
    EXPECT_EQ(shown("1").at(cuda), "0");
}

TEST_F(VisibleGpus, AGpuThatSlurmLacksStillCountsForTheRuntime) {
    have({{.type = "k40", .file = "/dev/nvidia0"}, {.type = "k40", .file = "/dev/nvidia1"}});
    slurm.files = {{"/dev/nvidia1"}};
    EXPECT_EQ(shown("0").at(cuda), "1");
}

TEST_F(VisibleGpus, TheDriversOrderGoesBeforeTheSites) {
    have({{.type = "v100", .file = "/dev/nvidia0"},
          {.type = "a100", .file = "/dev/nvidia1"},
          {.type = "v100", .file = "/dev/nvidia2"}});
    slurm = {.files = {{"/dev/nvidia2"}, {"/dev/nvidia1"}, {"/dev/nvidia0"}}, .detected = true};
    for (const char* index : {"0", "1", "2"})
        EXPECT_EQ(shown(index).at(cuda), index);
}

TEST_F(VisibleGpus, DetectionMattersOnlyWhereTheOrdersDiffer) {
    have({{.type = "k40", .file = "/dev/nvidia0"}, {.type = "k40", .file = "/dev/nvidia1"}});
    EXPECT_FALSE(detection_matters(site, {.files = {{"/dev/nvidia0"}, {"/dev/nvidia1"}}}));
    EXPECT_TRUE(detection_matters(site, {.files = {{"/dev/nvidia1"}, {"/dev/nvidia0"}}}));
    have(medley);
    EXPECT_TRUE(detection_matters(site, {}));
}

TEST_F(VisibleGpus, HipDoesNotChooseAgain) {
    have({instinct, instinct});
    EXPECT_EQ(shown("1"),
              (EnvironmentEdits{
                  {rocr, "1"}, {cuda, std::nullopt}, {"GPU_DEVICE_ORDINAL", std::nullopt}}));
    have({{.type = "k40"}, instinct, instinct, instinct});
    EXPECT_EQ(shown("2,3"), (EnvironmentEdits{{rocr, "1,2"},
                                              {cuda, ""},
                                              {"HIP_VISIBLE_DEVICES", "0,1"},
                                              {"GPU_DEVICE_ORDINAL", std::nullopt}}));
}

TEST_F(VisibleGpus, UnderCgroupsSlurmsNumbersStandAndMeanWholeCards) {
    have(medley);
    slurm.confined = true;
    EXPECT_EQ(shown("0,1"), (EnvironmentEdits{{"ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE"}}));
}

TEST_F(VisibleGpus, ADryRunChangesNothing) {
    have(medley);
    site.dry_run = true;
    EXPECT_THAT(shown("1,2"), IsEmpty());
    EXPECT_THAT(edits_for({}), IsEmpty());
}

} // namespace
} // namespace mortise
