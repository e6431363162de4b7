// Policies run under slurmctld's locks, on whatever numbers a user sends. ctest's limit ends a
// request that loops, and the sanitizers one that overflows or divides by zero.
#include "blocks/block_plan.hpp"
#include "budget/pricing/max_cost.hpp"
#include "keep/keep_plan.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {
namespace {

constexpr std::uint64_t site_nodes = 90;

ShapeIndex site_with(const std::string& policy) {
    return ShapeIndex(parse_site(R"(
        [[nodes]]
        names = "a[1-40]"
        sockets = 2
        cores_per_socket = 8
        memory = "64G"
        gpus = [{ type = "v100", socket = 0, count = 2 }, { type = "v100", socket = 1 }]
        [[nodes]]
        names = "b[1-50]"
        sockets = 1
        cores_per_socket = 12
        threads_per_core = 2
        memory = "32G"
        [pools.cpu]
        [pools.gpu]
        [[queues]]
        name = "q"
        )" + policy,
                                 "site.toml"));
}

/// Mostly not given, as a field of `bits` bits can be.
std::uint64_t any_count(unsigned bits) {
    const std::uint64_t most = (~std::uint64_t{0} >> (64 - bits)) - 2;
    return *rc::gen::weightedElement<std::uint64_t>(
        {{24, 0}, {2, 1}, {2, 2}, {1, 7}, {1, 64}, {1, most / 2 + 2}, {1, most}});
}

std::vector<Gres> any_gpus() {
    const std::uint64_t count = std::max(any_count(32), any_count(64));
    if (count == 0)
        return {};
    return {{"gpu", "", count}};
}

Request any_request() {
    Request request;
    for (auto* field : {&request.min_nodes, &request.max_nodes, &request.tasks})
        *field = any_count(32);
    for (auto* field : {&request.sockets_per_node, &request.tasks_per_node,
                        &request.tasks_per_socket, &request.tasks_per_core, &request.tasks_per_gpu,
                        &request.cpus_per_task, &request.min_cpus_per_node})
        *field = any_count(16);
    for (auto* field : {&request.cpus_per_gpu, &request.memory_per_node, &request.memory_per_cpu,
                        &request.memory_per_gpu})
        *field = any_count(63);
    for (auto* list : {&request.gres_per_job, &request.gres_per_node, &request.gres_per_socket,
                       &request.gres_per_task})
        *list = any_gpus();
    if (*rc::gen::inRange(0, 4) == 0)
        request.whole_nodes = request.shuts_out = "--exclusive";
    request.overcommit = *rc::gen::inRange(0, 8) == 0;
    return request;
}

SelectQuirks any_quirks() {
    const auto flag = [] { return *rc::gen::arbitrary<bool>(); };
    return {.can_keep_cores = flag(),
            .task_gres_confines = flag(),
            .stalls_ragged_tasks = flag(),
            .overlooks_task_gres = flag(),
            .keeps_richest_socket = flag()};
}

RC_GTEST_PROP(AnyRequest, GetsBlocksThatExistOrIsRefused, ()) {
    static const ShapeIndex index = site_with("share = 'blocks'");
    Request request = any_request();
    request.blocks = any_count(64);
    BlockPlan plan;
    error_of([&] { plan = plan_blocks(index, request, any_quirks()); });
    RC_ASSERT(plan.nodes <= site_nodes && plan.blocks <= 2U);
}

RC_GTEST_PROP(AnyRequest, KeepsItsNodeRangeBesideKeptCoresOrIsRefused, ()) {
    static const ShapeIndex index = site_with("keep = {}");
    const Request request = any_request();
    KeepPlan plan;
    error_of([&] { plan = plan_keep(index, KeepCounters(index, any_quirks()), request); });
    RC_ASSERT(plan.nodes == 0U || plan.nodes >= request.min_nodes);
}

RC_GTEST_PROP(AnyRequest, CostsNothingNegative, ()) {
    static const std::array sites{site_with("keep = {}"), site_with("share = 'blocks'")};
    const PricedJob priced{.request = any_request(),
                           .cpus = any_count(32),
                           .minutes = any_count(32),
                           .members = any_count(22) + 1};
    for (const ShapeIndex& index : sites)
        for (const auto& [pool, amount] : MaxCost(index, priced).cost({}))
            RC_ASSERT(amount >= 0);
}

TEST(AnyRequest, ForBillionsOfGpusIsLeftToSlurm) {
    const ShapeIndex index = site_with("keep = {}");
    const Request request{.shuts_out = "--exclusive", .gres_per_job = {{"gpu", "", 4'000'000'000}}};
    EXPECT_EQ(plan_keep(index, KeepCounters(index, {}), request).nodes, 0U);
}

} // namespace
} // namespace mortise
