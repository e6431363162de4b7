// The -l grammar, and what it asks of Slurm.
#include "pbs/core/placement.hpp"
#include "pbs/core/site_resources.hpp"
#include "pbs_support.hpp"
#include "site/site_file.hpp"
#include "util/strings.hpp"

#include <numeric>

namespace mortise::pbs {
namespace {

constexpr std::uint64_t gibibyte = 1U << 30U;

Resources resources_from(const std::string& list) {
    Warnings warnings;
    return read_resources(attributes_from("-l " + shell_word(list)), warnings);
}

std::vector<Request> requests_from(const std::string& list, const char* queue = "batch") {
    static const Site site = load_site(MORTISE_SOURCE_FOLDER "/tests/cluster/pbs_site.toml");
    return requests_for(with_declarations(resources_from(list), site.pbs), site,
                        *site.find_queue(queue));
}

std::string refusal_of(const std::string& list, const char* queue = "batch") {
    return failure_of([&] { requests_from(list, queue); });
}

std::uint64_t number_from(std::uint64_t least, std::uint64_t most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

/// Joins a chunk's items in any order, and spells its count only when it must.
std::string spell(const Chunk& chunk, Words items) {
    for (std::size_t at = 1; at < items.size(); ++at)
        std::swap(items[at], items[number_from(0, at)]);
    if (chunk.count > 1 || *rc::gen::arbitrary<bool>())
        items.insert(items.begin(), std::to_string(chunk.count));
    return fmt::format("{}", fmt::join(items, ":"));
}

} // namespace

RC_GTEST_PROP(PbsResources, NodesAreReadAsWritten, ()) {
    std::vector<Chunk> chunks(number_from(1, 4));
    Words specs;
    for (Chunk& chunk : chunks) {
        chunk = {.count = number_from(1, 9),
                 .slots = number_from(1, 64),
                 .gpus = number_from(0, 4),
                 .fpgas = number_from(0, 2),
                 .words = {*rc::gen::element<std::string>("gpu", "e-2176g", "10gbe", "n001")}};
        specs.push_back(spell(chunk, {chunk.words[0], fmt::format("ppn={}", chunk.slots),
                                      fmt::format("GPUs={}", chunk.gpus),
                                      fmt::format("fpgas={}", chunk.fpgas)}));
    }
    RC_ASSERT(resources_from(fmt::format("nodes={}", fmt::join(specs, "+"))).chunks == chunks);
}

RC_GTEST_PROP(PbsResources, SelectIsReadAsWritten, ()) {
    std::vector<Chunk> chunks(number_from(1, 4));
    Words specs;
    for (Chunk& chunk : chunks) {
        chunk = {.count = number_from(1, 9),
                 .slots = number_from(1, 8),
                 .cpus = number_from(1, 64),
                 .gpus = number_from(0, 4),
                 .bytes = number_from(1, 99) * gibibyte};
        chunk.may_share_hosts = chunk.count > 1;
        chunk.threads = chunk.cpus;
        specs.push_back(spell(chunk, {fmt::format("ncpus={}", chunk.cpus),
                                      fmt::format("mpiprocs={}", chunk.slots),
                                      fmt::format("ngpus={}", chunk.gpus),
                                      fmt::format("mem={}GB", chunk.bytes / gibibyte)}));
    }
    RC_ASSERT(resources_from(fmt::format("select={}", fmt::join(specs, "+"))).chunks == chunks);
}

RC_GTEST_PROP(PbsResources, OfAnySpellingAreRefusedOrAskForSomething, ()) {
    const std::string list =
        *rc::gen::element<std::string>("nodes=", "select=", "procs=", "nodes=1", "select=2") +
        *jumble_of({"1", "2", "0", "-", "99999999999", ":", "+", ",", "=", ":ppn=2", ":ncpus=3",
                    ":gpus=1", ":plain", "n1", ",mem=1gb", ",place=pack"});
    if (refusal_of(list) != "no failure")
        RC_SUCCEED("anything but a Failure would have escaped");
    for (const Request& request : requests_from(list))
        RC_ASSERT(request.tasks > 0U && request.cpus_per_task > 0U);
}

RC_GTEST_PROP(PbsResources, NoMemoryAndNoSlotIsLost, ()) {
    const std::uint64_t nodes = number_from(1, 4);
    const std::uint64_t slots = number_from(1, 8);
    const std::uint64_t mebibytes = number_from(1, 9999);
    const Request request =
        requests_from(fmt::format("nodes={}:ppn={},mem={}mb", nodes, slots, mebibytes)).at(0);
    RC_ASSERT(request.tasks == nodes * slots);
    RC_ASSERT(request.memory_per_node == (mebibytes + nodes - 1) / nodes);
}

TEST(PbsResources, TotalsAreSpreadOverTheNodes) {
    const Chunk expected{
        .count = 2, .slots = 4, .gpus = 2, .bytes = 4 * gibibyte, .words = {"gpu"}};
    EXPECT_THAT(resources_from("nodes=2:ppn=4,mem=6gb,pmem=1gb,gpus=4,feature=gpu").chunks,
                ElementsAre(expected));
}

TEST(PbsResources, AGpuModeIsNoProperty) {
    EXPECT_THAT(resources_from("nodes=1:gpus=1:shared:gen9").chunks[0].words, ElementsAre("gen9"));
    EXPECT_THAT(resources_from("nodes=1:shared").chunks[0].words, ElementsAre("shared"));
}

TEST(PbsResources, WhatEachPartRepeatsHasALimit) {
    std::string list = "feature=" + std::string(2000, 'a') + ",nodes=1";
    for (int part = 0; part < 1000; ++part)
        list += "+1";
    EXPECT_THAT(refusal_of(list), HasSubstr("repeated for each part"));
}

TEST(PbsResources, ASuggestionIsMadeOnlyIfItIsNear) {
    for (const char* list : {"filesystems=home:scratch", "jobfs=1gb", "select=1:gpu_model=a", "wd"})
        EXPECT_THAT(refusal_of(list),
                    AllOf(HasSubstr("[pbs.resources]"), Not(HasSubstr("did you mean"))));
}

TEST(PbsResources, TheSitesOwnBecomeTypesFeaturesGresAndLicenses) {
    const Site site = parse_site(R"([[nodes]]
        names = "n"
        sockets = 1
        cores_per_socket = 8
        memory = "1G"
        properties = ["rome", "bigmem"]
        [pbs]
        dialect = "Pro"
        resources = { Model = "feature", bigmem = "feature", card = "GPU_type", bb = "gres", x = "license" })",
                                 "site.toml");
    EXPECT_EQ(parse_site(format_site(site), "site.toml"), site);
    const Resources resources =
        resources_from("select=1:model=rome:bigmem=False:ngpus=1:bb=2kb:x=2,"
                       "card=a100,x=1");
    const Request request =
        requests_for(with_declarations(resources, site.pbs), site, site.queues[0])[0];
    EXPECT_EQ(request.constraint, "rome");
    EXPECT_EQ(format_gres(request.gres_per_node, ""), "gpu:a100:1,bb:2048");
    EXPECT_EQ(licenses_of(resources, site.pbs), "x:3");
}

TEST(PbsResources, ARefusalNamesTheRemedy) {
    for (const auto& [list, text] :
         std::map<std::string, std::string>{{"waltime=60", "did you mean walltime?"},
                                            {"nodes=1:pnn=2", "did you mean ppn?"},
                                            {"nodes=1:plane", "did you mean plain?"},
                                            {"nodes=1,ppn=2", "write nodes=1:ppn=2"},
                                            {"select=1:a=x+1:a=y,place=pack", "differ in a"},
                                            {"nodes=1+", "nothing on one side"},
                                            {"nodes=1,ncpus=2", "clash"},
                                            {"nodes=2:gpu", "only 1 node with gpu"},
                                            {"nodes=1:gpu:plain", "no node with gpu:plain"},
                                            {"nodes=n1:n2", "join hosts with +"},
                                            {"nodes=n1+n1", "named twice"},
                                            {"nodes=2,gpus=3", "nodes=2:gpus=1"},
                                            {"nodes=1048576:ppn=2", "more than 1048576 slots"}})
        EXPECT_THAT(refusal_of(list), HasSubstr(text));
}

TEST(PbsPlacement, LikePartsAreOneJobAndUnlikeOnesAreSeveral) {
    const auto alike = requests_from("nodes=n1:ppn=2+n3:ppn=2");
    ASSERT_EQ(alike.size(), 1U);
    EXPECT_EQ(alike[0].required_nodes, "n[1,3]");
    EXPECT_EQ(alike[0].tasks, 4U);
    const auto unlike = requests_from("nodes=1:gpu:ppn=4+2:plain");
    ASSERT_EQ(unlike.size(), 2U);
    EXPECT_EQ(unlike[0].constraint, "gpu");
    EXPECT_EQ(unlike[1].min_nodes, 2U);
}

TEST(PbsPlacement, ASlotIsAShareOfANode) {
    EXPECT_EQ(requests_from("nodes=1:gpu", "halves")[0].cpus_per_task, 6U);
    EXPECT_EQ(requests_from("nodes=1", "halves")[0].cpus_per_task, 4U);
    EXPECT_FALSE(requests_from("nodes=1:ppn=2", "halves")[0].whole_nodes.empty());
    EXPECT_THAT(refusal_of("nodes=1:ppn=3", "halves"), HasSubstr("at most ppn=2"));
}

TEST(PbsPlacement, SlotsFollowTheNamedHosts) {
    const std::vector<Host> hosts{{"n1", 0, 8, {}}, {"n2", 0, 8, {}}, {"n3", 0, 8, {}}};
    EXPECT_THAT(slots_on(hosts, resources_from("nodes=2:ppn=2+n1:ppn=5")), ElementsAre(5, 2, 2));
}

RC_GTEST_PROP(PbsPlacement, LooseSlotsLieWhereTheCpusAre, ()) {
    std::vector<Host> hosts(number_from(1, 6));
    std::vector<std::uint64_t> cpus;
    for (Host& host : hosts) {
        host = {fmt::format("n{}", cpus.size()), 0, number_from(1, 16), {}};
        cpus.push_back(host.cpus);
    }
    const auto total = std::accumulate(cpus.begin(), cpus.end(), std::uint64_t{0});
    RC_ASSERT(slots_on(hosts, resources_from(fmt::format("procs={}", total))) == cpus);
}

} // namespace mortise::pbs
