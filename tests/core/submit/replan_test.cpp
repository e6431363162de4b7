#include "site/site_file.hpp"
#include "submit/absent_nodes.hpp"
#include "submit/replan.hpp"
#include "support.hpp"
#include "util/hostlist.hpp"

namespace mortise {
namespace {

/// Each node is in a block queue of its own name, and all are in "all".
std::shared_ptr<const ShapeIndex> three_sizes() {
    std::string text = "[[queues]]\nname = 'all'\nshare = 'blocks'\n";
    for (const auto& [name, cores] : {std::pair("tiny", 2), {"small", 4}, {"large", 16}})
        text += fmt::format("[[nodes]]\nnames = '{0}'\nsockets = 2\ncores_per_socket = {1}\n"
                            "memory = '{1}G'\n[[queues]]\nname = '{0}'\nnodes = '{0}'\n"
                            "share = 'blocks'\n",
                            name, cores);
    return std::make_shared<const ShapeIndex>(parse_site(text, "site.toml"));
}

std::optional<Replan> after(const Request& request, const Update& update) {
    const auto index = three_sizes();
    const Plan plan = plan_job(*index, request, {}, {});
    return replan(*index,
                  {.queues = request.queues,
                   .admin_comment = with_record("", {{request, plan.layout}}),
                   .excluded_nodes = plan.excluded_nodes,
                   .memory = {*std::get<BlockPlan>(plan.layout).memory},
                   .waits = true},
                  update, {}, {});
}

TEST(Replan, AJobMovesToLargerBlocksWithItsTasksAndTheirMemory) {
    const auto moved = after({.queues = "small"}, {.queues = "large"});
    ASSERT_TRUE(moved);
    EXPECT_EQ(std::get<BlockPlan>(moved->submitted.layout).tasks_per_block, 4U);
    EXPECT_EQ(moved->memory, MemoryAmount{8192});
}

TEST(Replan, AUsersExclusionsNeverLiftThePlans) {
    const auto cleared = after({.queues = "all", .cpus_per_task = 3}, {.excluded_nodes = "large"});
    ASSERT_TRUE(cleared);
    EXPECT_EQ(distinct_hosts(cleared->excluded_nodes), (std::set<std::string>{"large", "tiny"}));
    EXPECT_EQ(cleared->submitted.request->excluded_nodes, "large");
}

TEST(Replan, AWiderQueueKeepsAJobOffBlocksTooSmallForItsTasks) {
    const auto wider = after({.queues = "small"}, {.queues = "all"});
    ASSERT_TRUE(wider);
    EXPECT_THAT(wider->excluded_nodes, HasSubstr("tiny"));
    EXPECT_THAT(wider->excluded_nodes, Not(HasSubstr("small")));
}

TEST(Replan, NodesThatTheJobLeavesStayClosedInCaseTheMoveIsDenied) {
    EXPECT_EQ(after({.queues = "all", .cpus_per_task = 3}, {.queues = "large"})->excluded_nodes,
              "tiny");
}

TEST(Replan, WhatWouldNeedOtherTasksIsRefused) {
    EXPECT_THAT(error_of([] { after({.queues = "large"}, {.queues = "tiny"}); }),
                HasSubstr("another layout"));
    EXPECT_THAT(error_of([] { after({.queues = "small"}, {.memory = MemoryAmount{3000}}); }),
                HasSubstr("another layout"));
    EXPECT_THAT(error_of([] { after({.queues = "small"}, {.memory = MemoryAmount{5000}}); }),
                HasSubstr("does not fit"));
}

TEST(Replan, MemoryChangesOnlyInAnUpdateThatSlurmCannotCutShort) {
    EXPECT_THAT(error_of([] {
                    after({.queues = "small"},
                          {.has_other_changes = true, .memory = MemoryAmount{9}});
                }),
                HasSubstr("half of the update"));
}

TEST(AbsentNodes, AreLeftOutUntilTheyAppear) {
    const auto index = three_sizes();
    std::string missing = "tiny";
    AbsentNodes absent([&](const std::string& node) { return node != missing; });
    const AbsentNodes::Clock::time_point start{};
    EXPECT_EQ(absent.left_out(index, "tiny,large", start), "large");
    missing.clear();
    EXPECT_EQ(absent.left_out(index, "tiny,large", start + std::chrono::seconds(1)), "tiny,large");
}

} // namespace
} // namespace mortise
