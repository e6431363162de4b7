#include "keep/keep_plan.hpp"
#include "site/site_file.hpp"
#include "submit/update_guard.hpp"
#include "support.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {
namespace {

std::string node(std::string_view name, unsigned cores, unsigned threads, unsigned gpus) {
    return fmt::format("[[nodes]]\nnames='{}'\nsockets=1\ncores_per_socket={}\nthreads_per_core={}"
                       "\nmemory='64G'\n{}\n",
                       name, cores, threads,
                       gpus > 0 ? fmt::format("gpus={{type='v100',count={}}}", gpus) : "");
}

Site site_with(const std::string& queues) {
    return parse_site(node("c[1-2]", 8, 1, 0) + node("g1", 12, 1, 2) + queues, "site.toml");
}

std::uint64_t count_of(const std::vector<Gres>& list, const Gres& like) {
    const auto found = std::ranges::find(list, like.name, &Gres::name);
    return found == list.end() ? 0 : found->count;
}

TEST(KeepKey, DefaultsToOneCoreWithItsShareOfMemory) {
    const Site site = site_with("[[queues]]\nname='a'\nkeep={}");
    EXPECT_EQ(site.queues.front().keep, (Keep{1, 65536 / 12}));
    EXPECT_EQ(parse_site(format_site(site), "copy.toml"), site);
}

TEST(KeepKey, MustLeaveSomethingAndAgreeBetweenQueues) {
    const auto error = [](const std::string& rest) {
        return error_of([&] { site_with("[[queues]]\nname='a'\n" + rest); });
    };
    EXPECT_THAT(error("keep={cores=6}"), HasSubstr("leaves g1 none of its 12: keep at most 5"));
    EXPECT_THAT(error("keep={memory='32G'}"), HasSubstr("keep less memory"));
    EXPECT_THAT(error("keep={}\nshare='nodes'"), HasSubstr("nothing to keep"));
    EXPECT_THAT(error("keep={}\n[[queues]]\nname='b'\nnodes='g1'"),
                HasSubstr("queue b keeps nothing on g1"));
}

TEST(Keep, SlurmKeepsTheCoresOnlyIfEveryDeviceIsAGpu) {
    const std::string queue = "[[queues]]\nname='a'\nkeep={}";
    EXPECT_TRUE(
        KeepCounters(ShapeIndex(site_with(queue)), {.can_keep_cores = true}).slurm_keeps_cores());
    EXPECT_FALSE(KeepCounters(ShapeIndex(site_with(queue)), {}).slurm_keeps_cores());
    EXPECT_FALSE(KeepCounters(ShapeIndex(site_with("fpgas={type='arria10'}\n" + queue)),
                              {.can_keep_cores = true})
                     .slurm_keeps_cores());
}

TEST(Keep, AJobOnKeptCoresNeedsNoCounters) {
    const ShapeIndex index(site_with("[[queues]]\nname='a'\nkeep={cores=2,memory='1G'}"));
    const KeepPlan plan =
        plan_keep(index, KeepCounters(index, {}), {.cpus_per_task = 2, .gres_per_node = {{"gpu"}}});
    EXPECT_EQ(plan.memory_per_cpu, 512);
    EXPECT_TRUE(plan.gres_per_node.empty() && plan.gres_per_task.empty());
}

TEST(Keep, ASchedulerThatOverlooksCountersIsLeftOnlyNodesThatHoldTheJob) {
    const ShapeIndex index(parse_site(node("a", 8, 1, 2) + node("b", 12, 1, 2) +
                                          node("c", 20, 1, 2) +
                                          "[[queues]]\nname='q'\nkeep={memory='1G'}",
                                      "site.toml"));
    const auto plan = [&](const Request& request, bool overlooks = true) {
        return plan_keep(index, KeepCounters(index, {.overlooks_task_gres = overlooks}), request);
    };
    EXPECT_EQ(plan({.tasks = 34}, false).nodes, 0U);
    EXPECT_EQ(plan({.tasks = 34}).nodes, 3U);
    EXPECT_EQ(plan({.min_nodes = 2, .max_nodes = 2, .tasks = 28}).excluded_nodes, "a");
}

TEST(Keep, AJobMayMoveOnlyOntoNodesThatItWasPricedFor) {
    const ShapeIndex index(site_with(
        "[[queues]]\nname='a'\nnodes='g1,c1'\nkeep={}\n[[queues]]\nname='g'\nnodes='g1'\nkeep={}\n"
        "[[queues]]\nname='plain'\nnodes='c2'"));
    const auto move = [&](const char* from, const char* to) {
        return error_of(
            [&] { check_update(index, from, {RequestEdit{}.set(&Request::queues, to)}); });
    };
    EXPECT_EQ(move("a", "g"), "no error");
    EXPECT_EQ(move("a", "plain"), "no error");
    EXPECT_THAT(move("plain", "a"), HasSubstr("submit it there"));
    EXPECT_THAT(move("", "a"), HasSubstr("cannot be told"));
}

// Whatever part of a job Slurm puts on a node, either it has paid for all the spare cores that the
// part takes, or it is alone there and its counters stop it short of the kept ones.
RC_GTEST_PROP(Keep, NoLayoutTakesMoreThanItPaid, ()) {
    const unsigned threads = *rc::gen::element(1U, 2U, 4U);
    const unsigned kept = *rc::gen::inRange(1U, 3U);
    const unsigned large = *rc::gen::inRange(10U, 30U);
    const ShapeIndex index(
        parse_site(node("a[1-2]", 9, threads, 4) + node("b[1-3]", large, threads, 3) +
                       fmt::format("[[queues]]\nname='q'\nkeep={{cores={},memory='1G'}}", kept),
                   "site.toml"));
    Request request{.tasks = *rc::gen::inRange(1U, 200U),
                    .cpus_per_task = *rc::gen::inRange(1U, 6U)};
    const unsigned gpus = *rc::gen::inRange(0U, 3U);
    if (gpus > 0)
        request.gres_per_node = {{"gpu", "", gpus}};
    KeepPlan plan;
    RC_PRE(error_of([&] { plan = plan_keep(index, KeepCounters(index, {}), request); }) ==
           "no error");

    const Gres counter = KeepCounters::counters(Meter::cores, threads, 0);
    const bool alone = count_of(plan.gres_per_node, KeepCounters::turns(threads, 0)) == all_turns;
    const std::uint64_t most = plan.tasks_per_node > 0
                                   ? plan.tasks_per_node
                                   : request.tasks + 1 - std::max<std::uint64_t>(plan.nodes, 1);
    for (const Shape& shape : index.shapes())
        for (std::uint64_t tasks = 1;
             tasks <= most && tasks * request.cpus_per_task <= shape.hardware.cpus(); ++tasks) {
            if (plan.nodes == 1 && tasks < request.tasks)
                continue;
            const std::uint64_t cores = (tasks * request.cpus_per_task + threads - 1) / threads;
            const std::uint64_t taken =
                cores - std::min<std::uint64_t>(cores, std::uint64_t{kept} * gpus);
            const std::uint64_t paid = count_of(plan.gres_per_node, counter) +
                                       tasks * count_of(plan.gres_per_task, counter);
            if (alone)
                RC_ASSERT(taken <= spare(Meter::cores, shape) ||
                          paid > counter_supply(Meter::cores, shape));
            else
                RC_ASSERT(paid >= taken * counts_per_core);
        }
}

} // namespace
} // namespace mortise
