// The time that job_submit spends on a block job, as the site grows and its shapes stay.
#include "policy/blocks.hpp"
#include "site/hostlist.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

namespace mortise {
namespace {

constexpr unsigned shape_count = 10;

ShapeIndex site_with(std::int64_t nodes) {
    std::vector<NodeGroup> groups;
    groups.reserve(shape_count);
    for (unsigned shape = 0; shape < shape_count; ++shape)
        groups.push_back({expand_hosts(fmt::format("s{}n[1-{}]", shape, nodes / shape_count)),
                          {2, 4 + shape, 1, 65536, {{.type = "a"}, {.type = "a", .socket = 1}}}});
    Site site = plain_site(std::move(groups));
    site.queues.front().share = Share::blocks;
    return ShapeIndex(std::move(site));
}

void plan_for_nodes(benchmark::State& state) {
    const ShapeIndex site = site_with(state.range());
    const Request request{.cpus_per_task = 16, .gres_per_node = {{.name = "gpu", .count = 2}}};
    while (state.KeepRunning())
        benchmark::DoNotOptimize(plan_blocks(site, request));
}

BENCHMARK(plan_for_nodes)->Arg(50)->Arg(5000)->Arg(50000);

} // namespace
} // namespace mortise
