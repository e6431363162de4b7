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

Replan after(const Request& request, const RequestEdit& edit) {
    const auto index = three_sizes();
    const Plan plan = plan_job(*index, request, {}, {});
    const StoredJob job{.queues = request.queues,
                        .admin_comment = with_record("", {{request, plan.layout}}),
                        .waits = true};
    const auto planned = replan(*index, job, {edit}, {}, {});
    return planned ? *planned : throw Error("not planned anew");
}

TEST(Replan, AJobThatMovesGetsTheBlocksThatItNeedsThere) {
    const Replan moved =
        after({.queues = "large", .cpus_per_task = 3}, RequestEdit{}.set(&Request::queues, "tiny"));
    EXPECT_EQ(blocks_in(moved.submitted.layout), 2U);
    EXPECT_EQ(moved.excluded_nodes, "");
    EXPECT_EQ(moved.nodes_left, "large");
}

TEST(Replan, AUsersExclusionsNeverLiftThePlans) {
    const Replan changed = after({.queues = "all", .cpus_per_task = 3},
                                 RequestEdit{}.set(&Request::excluded_nodes, "large"));
    EXPECT_EQ(distinct_hosts(changed.excluded_nodes), (std::set<std::string>{"large", "tiny"}));
    EXPECT_EQ(changed.request.excluded_nodes, "large");
}

TEST(Replan, WhatSbatchDerivesFollowsWhatItWasDerivedFrom) {
    const RequestEdit fewer = RequestEdit{}.set(&Request::cpus_per_task, 1);
    EXPECT_EQ(after({.queues = "small", .cpus_per_task = 6, .min_cpus_per_node = 6}, fewer)
                  .request.min_cpus_per_node,
              1U);
    EXPECT_EQ(after({.queues = "small", .cpus_per_task = 6, .min_cpus_per_node = 7}, fewer)
                  .request.min_cpus_per_node,
              7U);
    EXPECT_EQ(
        after({.queues = "all", .min_nodes = 1, .max_nodes = 1, .tasks = 2, .tasks_per_node = 2},
              RequestEdit{}.set(&Request::min_nodes, 2))
            .request.tasks,
        4U);
}

TEST(Replan, ACountOfCpusIsMet) {
    EXPECT_EQ(
        blocks_in(
            after({.queues = "small"}, RequestEdit{}.set(&Request::bare_cpus, 5)).plan.layout),
        2U);
}

TEST(Replan, WhatCouldNotBeSubmittedIsRefused) {
    EXPECT_THAT(error_of([] {
                    after({.queues = "small"}, RequestEdit{}.set(&Request::memory_per_node, 5000));
                }),
                HasSubstr("does not fit"));
}

TEST(AbsentNodes, AreLeftOutUntilTheyAppear) {
    const auto index = three_sizes();
    std::string missing = "tiny";
    std::size_t count = 2;
    unsigned looks = 0;
    AbsentNodes absent([&](const std::string& node) { return ++looks > 0 && node != missing; },
                       [&] { return count; });
    const auto left = [&](int second) {
        return absent.left_out(index, "tiny,large",
                               AbsentNodes::Clock::time_point(std::chrono::seconds(second)));
    };
    EXPECT_EQ(left(0), "large");
    missing = "large"; // one in the place of the other
    EXPECT_EQ(left(0), "tiny");
    missing.clear();
    ++count;
    EXPECT_EQ(left(0), "tiny,large");
    looks = 0;
    EXPECT_EQ(left(59), "tiny,large");
    EXPECT_EQ(looks, 0U);
    missing = "tiny"; // and a node that is not the site's has come
    EXPECT_EQ(left(60), "large");
    missing = "large";
    --count;
    EXPECT_EQ(left(60), "tiny");
}

} // namespace
} // namespace mortise
