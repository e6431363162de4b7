#include "blocks/block_plan.hpp"
#include "request/constraint.hpp"
#include "site/site_file.hpp"
#include "submit/update_guard.hpp"
#include "support.hpp"
#include "util/hostlist.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {
namespace {

NodeGroup group(const std::string& names, unsigned sockets, unsigned cores, unsigned threads,
                const std::vector<unsigned>& gpu_sockets) {
    NodeGroup made{expand_hosts(names), {sockets, cores, threads, Mebibytes{8192} * sockets}};
    made.properties = {names.substr(0, names.find('['))};
    for (const unsigned socket : gpu_sockets)
        made.hardware.gpus.push_back({.type = "k40", .socket = socket});
    return made;
}

ShapeIndex site_of(std::vector<NodeGroup> groups) {
    Site site = plain_site(std::move(groups));
    site.queues.front().share = Share::blocks;
    return ShapeIndex(std::move(site));
}

ShapeIndex medley() {
    return site_of({group("pair[1-4]", 2, 10, 1, {0, 1}),
                    group("lopsided[1-2]", 2, 6, 2, {0, 1, 1}), group("single[1]", 1, 4, 1, {0, 0}),
                    group("gaps[1]", 4, 3, 1, {1, 3})});
}

std::vector<Gres> gpus(std::uint64_t count) {
    return {{.name = "gpu", .count = count}};
}

std::string refusal(const Request& request) {
    return error_of([&] { plan_blocks(medley(), request); });
}

} // namespace

TEST(Gres, EveryReleasesSpelling) {
    const std::vector<Gres> typed{{"gpu", "k40", 2}};
    for (const char* text : {"gres:gpu:k40:2", "gres/gpu:k40:2", "cpu=3,gres/gpu:k40=2"})
        EXPECT_EQ(parse_gres(text), typed) << text;
    EXPECT_EQ(parse_gres("gres:gpu,gres:gpu:2080ti,gres:nic:0,gres:disk:2K"),
              (std::vector<Gres>{{"gpu", "", 1}, {"gpu", "2080ti", 1}, {"disk", "", 2048}}));
    EXPECT_THAT(error_of([] { parse_gres("xgres:gpu:1"); }),
                HasSubstr("is not a resource request"));
}

TEST(Constraints, AreReadFromLeftToRight) {
    const std::set<std::string> known{"a", "b", "c"};
    const auto allows = [&](const char* text) { return Constraint(text, known).allows({"a"}); };
    for (const char* text : {"", "a", "b|a", "a|(b&c)", "[b|a]", "a&elsewhere", "b*2"})
        EXPECT_TRUE(allows(text)) << text;
    for (const char* text : {"b", "a&b", "a,b", "a|b&c", "(b|c)&a"})
        EXPECT_FALSE(allows(text)) << text;
}

TEST(Blocks, NodesWhoseBlocksAreTooSmallAreExcluded) {
    const BlockPlan plan = plan_blocks(medley(), {.cpus_per_task = 11});
    EXPECT_EQ(plan.blocks, 1U);
    EXPECT_EQ(plan.excluded_nodes, "pair[1-4],single1,gaps1");
    EXPECT_EQ(plan.memory, 8192U);
}

TEST(Blocks, SeveralBlocksAreAskedForInWholeCores) {
    const BlockPlan plan = plan_blocks(medley(), {.blocks = 2});
    EXPECT_EQ(plan.tasks_per_block, 2U); // gaps has 3 cores, and lopsided has 2 threads a core
    const ShapeIndex tiny = site_of({group("a", 2, 1, 1, {}), group("b", 2, 8, 2, {})});
    EXPECT_TRUE(plan_blocks(tiny, {.blocks = 2}).one_task_per_core);
}

TEST(Blocks, TheBindingIsTheOneThatReachesMostNodes) {
    const BlockPlan one_block = plan_blocks(medley(), {.gres_per_node = gpus(2)});
    EXPECT_EQ(one_block.excluded_nodes, "pair[1-4],gaps1");
    EXPECT_EQ(one_block.gres_per_job, gpus(2));
    EXPECT_TRUE(one_block.enforce_binding);

    const BlockPlan two_blocks = plan_blocks(medley(), {.blocks = 2, .gres_per_node = gpus(2)});
    EXPECT_EQ(two_blocks.excluded_nodes, "single1");
    EXPECT_EQ(two_blocks.gres_per_socket, gpus(1));
}

TEST(Blocks, ASchedulerThatKeepsNoRichestSocketIsGivenAnotherBinding) {
    const BlockPlan plan =
        plan_blocks(medley(), {.gres_per_node = gpus(2)}, {.keeps_richest_socket = false});
    EXPECT_EQ(plan.excluded_nodes, "pair[1-4],single1,gaps1");
    EXPECT_EQ(plan.gres_per_socket, gpus(2));
}

TEST(Blocks, WhatCannotBeGuaranteedTakesMoreBlocksOrIsRefused) {
    Request request{.required_nodes = "gaps1", .cpus_per_task = 4, .gres_per_node = gpus(1)};
    EXPECT_EQ(plan_blocks(medley(), request).blocks, 3U);
    request.blocks = 2;
    EXPECT_EQ(
        refusal(request),
        "Slurm cannot be made to keep 1 GPU inside 2 blocks on these nodes: ask for --blocks=3");
    EXPECT_EQ(
        plan_blocks(medley(), {.constraint = "pair", .gres_per_node = {{"disk", "", 5}}}).blocks,
        2U);
}

TEST(Blocks, NodesWithDifferentCountsOfBlocksAreTakenWhole) {
    const BlockPlan plan = plan_blocks(medley(), {.required_nodes = "pair1,gaps1", .tasks = 24});
    EXPECT_TRUE(plan.whole_nodes);
    EXPECT_EQ(plan.nodes, 2U);
}

TEST(Blocks, ACountedConstraintKeepsItsNodesOpen) {
    const Request request{
        .min_nodes = 2, .max_nodes = 2, .constraint = "pair*1", .cpus_per_task = 11};
    EXPECT_EQ(plan_blocks(medley(), request).blocks, 2U);
}

TEST(Blocks, RefusalsGiveNumbersAndARemedy) {
    EXPECT_EQ(refusal({.blocks = 1, .tasks = 13}),
              "13 threads do not fit one block of 12: ask for --blocks=2");
    EXPECT_EQ(refusal({.blocks = 2, .tasks = 40}),
              "40 threads do not fit 2 blocks of 12: ask for --nodes=2 --blocks=2");
    EXPECT_EQ(refusal({.memory_per_node = 40960}),
              "40GiB of memory does not fit one node with 32GiB: ask for at most --mem=32768M");
    EXPECT_EQ(refusal({.gres_per_node = gpus(4)}),
              "4 GPUs do not fit one node with 3: ask for at most 3 on a node");
    EXPECT_EQ(refusal({.cpus_per_task = 20, .memory_per_node = 20480}),
              "no node has all of 20 CPUs, 20GiB in one node, though each is on some node: ask for "
              "less of one");
    EXPECT_THAT(refusal({.constraint = "pair&gaps"}),
                HasSubstr(R"(passes --constraint="pair&gaps")"));
    EXPECT_THAT(refusal({.required_nodes = "single1", .cpus_per_task = 5}),
                HasSubstr("on single1, 5 cores do not fit one node of 4"));
    EXPECT_THAT(refusal({.required_nodes = "pair1", .excluded_nodes = "pair[1-2]"}),
                HasSubstr("rules out"));
}

TEST(Blocks, NodesOfOneShapeAreOneCandidateHoweverTheyAreDeclared) {
    std::vector<NodeGroup> groups;
    for (int number = 1; number <= 5000; ++number) {
        groups.push_back(group(fmt::format("n[{}]", number), 2, 10, 1, {0, 1}));
        groups.back().hardware.gpus.front().pci = std::to_string(number);
    }
    const ShapeIndex index = site_of(std::move(groups));
    const Candidates candidates = index.candidates({});
    ASSERT_EQ(candidates.shapes.size(), 1U);
    EXPECT_EQ(candidates.shapes.front().shape->hosts, "n[1-5000]");
}

RC_GTEST_PROP(Blocks, OneNodeJobsGetTheFewestBlocksOfAnEvenNode, ()) {
    const auto sockets = *rc::gen::inRange(1U, 17U);
    const auto cores = *rc::gen::inRange(1U, 20U);
    const auto threads = *rc::gen::element(1U, 2U, 4U);
    const auto gpus_in_block = *rc::gen::inRange(1U, 4U);
    std::vector<unsigned> gpu_sockets;
    gpu_sockets.reserve(std::size_t{sockets} * gpus_in_block);
    for (unsigned gpu = 0; gpu < sockets * gpus_in_block; ++gpu)
        gpu_sockets.push_back(gpu % sockets);
    const auto cpus = *rc::gen::inRange(1U, sockets * cores * threads + 1);
    const auto wanted = *rc::gen::inRange(1U, sockets * gpus_in_block + 1);
    const auto memory = *rc::gen::inRange(1U, sockets * 8192 + 1);

    const BlockPlan plan = plan_blocks(
        site_of({group("n", sockets, cores, threads, gpu_sockets)}),
        {.cpus_per_task = cpus, .memory_per_node = memory, .gres_per_job = gpus(wanted)});
    RC_ASSERT(plan.blocks == 1 + std::max({(cpus - 1) / (cores * threads),
                                           (wanted - 1) / gpus_in_block, (memory - 1) / 8192}));
    RC_ASSERT(plan.gres_per_node == gpus(wanted));
}

RC_GTEST_PROP(Blocks, AnyRequestIsPlannedWithinTheSiteOrRefused, ()) {
    const auto count = [] {
        return *rc::gen::weightedElement<std::uint64_t>(
            {{30, 0}, {3, 1}, {3, 2}, {2, 3}, {1, 25}, {1, 65533}, {1, 4294967293}});
    };
    Request request;
    for (std::uint64_t* field :
         {&request.blocks, &request.min_nodes, &request.max_nodes, &request.sockets_per_node,
          &request.threads_per_core, &request.tasks, &request.tasks_per_node,
          &request.tasks_per_socket, &request.tasks_per_core, &request.tasks_per_gpu,
          &request.cpus_per_task, &request.cpus_per_gpu, &request.memory_per_cpu,
          &request.memory_per_gpu})
        *field = count();
    for (std::vector<Gres>* list : {&request.gres_per_job, &request.gres_per_node,
                                    &request.gres_per_socket, &request.gres_per_task})
        if (const std::uint64_t wanted = count(); wanted > 0)
            *list = gpus(wanted);
    request.all_memory = count() == 1;
    request.whole_nodes = count() == 1 ? "--exclusive" : "";
    request.required_nodes = count() == 1 ? "gaps1" : "";
    try {
        const BlockPlan plan = plan_blocks(medley(), request);
        RC_ASSERT(plan.nodes + expand_hosts(plan.excluded_nodes).size() <= 8U);
        RC_ASSERT(plan.blocks <= 4U);
        RC_ASSERT(plan.tasks_per_block > 0U);
    } catch (const Error& error) {
        RC_ASSERT(std::string(error.what()).find(": ") != std::string::npos);
    }
}

} // namespace mortise
