#include "budget/pricing/cost_account.hpp"
#include "budget_support.hpp"
#include "request/array_indices.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

constexpr Mebibytes gib = 1024;

ShapeIndex site_of(const std::string& text) {
    return ShapeIndex(parse_site(text, "site.toml"));
}

Cost cost_of(const ShapeIndex& index, const Allocation& given, const std::string& queue,
             std::chrono::seconds time = 1h, const std::string& qos = "normal") {
    return price(index.site(), usage_of(index, given), queue, qos, time);
}

auto costs(const std::string& pool, double units) {
    return Pair(pool, from_units(units));
}

TEST(Price, WorkedExamplesOfFourCentres) {
    const ShapeIndex index(load_site(MORTISE_SOURCE_FOLDER "/tests/cluster/centres.toml"));
    const auto units = [&](const auto&... arguments) {
        return format_amount(cost_of(index, arguments...).begin()->second);
    };
    const Gres die{"gpu"};
    EXPECT_EQ(units(Allocation{"lumi-c", 4, 32 * gib}, "small", 24h), "384");
    EXPECT_EQ(units(Allocation{"lumi-g", 1, 128 * gib, {die}}, "small-g", 24h), "24");
    EXPECT_EQ(units(Allocation{"whole[1-3]", 24, 1}, "regular", 240min, "overrun"), "6");
    EXPECT_EQ(units(Allocation{"whole[1-3]", 24, 1}, "regular", 35min), "1.75");
    EXPECT_EQ(units(Allocation{"nersc-g", 1, 1, {{"gpu", "", 2}}}, "shared", 10h), "5");
    EXPECT_EQ(units(Allocation{"whole[1-4]", 32, 1}, "spr", 5min), "2");
    EXPECT_EQ(units(Allocation{"lumi-g", 1, 1, {die}}, "gpu", 45min), "48");
    EXPECT_EQ(units(Allocation{"setonix", 8, 32 * gib}, "work", 18min), "5.343");
    EXPECT_EQ(parse_site(format_site(index.site()), "again.toml"), index.site());
}

TEST(Price, DevicesDecideThePool) {
    const ShapeIndex index = budgets_site();
    EXPECT_THAT(cost_of(index, gpus_on("gpu1", 2), "work"), ElementsAre(costs("gpu", 2)));
    EXPECT_THAT(cost_of(index, {"gpu1", 8, 1}, "work"), ElementsAre(costs("cpu", 8)));
    EXPECT_THAT(cost_of(index, {"gpu1,pac1", 2, 1, {{"gpu"}, {"fpga"}}}, "work"),
                ElementsAre(costs("fpga", 1), costs("gpu", 1)));
    EXPECT_THAT(cost_of(index, {"retired", 8, 1}, "gone"), ElementsAre(costs("cpu", 8)));
}

std::string with_queue(const std::string& keys,
                       const std::string& pools = "[pools.cpu]\n[pools.gpu]") {
    constexpr std::string_view nodes = R"([[nodes]]
names = "a[1-3]"
sockets = 2
cores_per_socket = 4
threads_per_core = 2
memory = "16G"
gpus = [{ type = "old", socket = 0, count = 2 }, { type = "new", socket = 1 }]
[[nodes]]
names = "b[1-2]"
sockets = 2
cores_per_socket = 6
memory = "24G"
gpus = { type = "old", socket = 0 }
)";
    return fmt::format("{}[[queues]]\nname = 'q'\n{}\n{}", nodes, keys, pools);
}

TEST(Price, RatesMultiplyAndThreadsAreNotCores) {
    const ShapeIndex index =
        site_of(with_queue("", "[pools.cpu]\n[pools.GPU]\nrate = 2\ntype_rates = { NEW = 4 "
                               "}\nqos_rates = { Low = 0.5, free = 0 }"));
    const Allocation both{"a1", 2, 1, {{"gpu", "", 2}, {"gpu", "old"}, {"gpu", "new"}}};
    EXPECT_THAT(cost_of(index, both, "q"), ElementsAre(costs("gpu", 10)));
    EXPECT_THAT(cost_of(index, both, "q", 1h, "low"), ElementsAre(costs("gpu", 5)));
    EXPECT_THAT(cost_of(index, both, "q", 1h, "free"), IsEmpty());
    EXPECT_THAT(cost_of(index, {"a1", 6, 1}, "q"), ElementsAre(costs("cpu", 3)));
}

TEST(Price, ADeviceWithoutAPoolIsNoWayAroundTheCpuPool) {
    EXPECT_THAT(cost_of(site_of(with_queue("", "[pools.cpu]")), gpus_on("b1", 1), "q"),
                ElementsAre(costs("cpu", 8)));
    EXPECT_THAT(cost_of(site_of(with_queue("pool = 'gpu'")), {"b1", 3, 1}, "q"),
                ElementsAre(costs("gpu", 3)));
}

TEST(Price, AJobPaysForWhatItKeptFromOthers) {
    const ShapeIndex blocks = site_of(with_queue("share = 'blocks'"));
    EXPECT_THAT(cost_of(blocks, {"b1", 6, 1}, "q"), ElementsAre(costs("cpu", 6)));
    EXPECT_THAT(cost_of(blocks, {"b1", 12, 1}, "q"), ElementsAre(costs("gpu", 1)));
    EXPECT_THAT(cost_of(blocks, {"a1", 8, 1}, "q"), ElementsAre(costs("gpu", 1)));
    EXPECT_THAT(cost_of(blocks, {"a1", 16, 1, {{"gpu"}}}, "q"), ElementsAre(costs("gpu", 3)));
    EXPECT_THAT(cost_of(site_of(with_queue("share = 'nodes'")), {"a1,b1", 2, 1}, "q"),
                ElementsAre(costs("gpu", 4)));
}

TEST(Pools, BadOnesAreRefusedWithTheCause) {
    for (const auto& [pools, cause] : std::vector<std::pair<std::string, std::string>>{
             {"[pools.cpu]\ncharge = 'core * hours'", "did you mean \"cores\""},
             {"[pools.cpu]\ncharge = 'cores'", "multiply it by hours"},
             {"[pools.cpu]\ncharge = '(cores - 1) * hours'", "cannot subtract"},
             {"[pools.cpu]\ncharge = 'hours / cores'", "divide only by a number"},
             {"[pools.cpu]\ncharge = 'hours / 0'", "divide only by a number"},
             {"[pools.cpu]\ncharge = 'max(cores) * hours'", "needs a comma"},
             {"[pools.cpu]\ncharge = 'sqrt(hours)'", "is no function"},
             {"[pools.cpu]\ncharge = '" + std::string(9999, '(') + "'", "longer than the limit"},
             {"[pools.cpu]\nrate = -1", "use a number from 0"},
             {"[pools.cpu]\nrate = nan", "use a number from 0"},
             {"[pools.cpu]\nqueue_rates = { qq = 2 }", "did you mean \"q\""},
             {"[pools.gpu]\ntype_rates = { nwe = 2 }", "did you mean \"new\""},
             {"[pools.cpu]\nwhen_spent = 'deprioritise'", "did you mean \"deprioritize\""},
             {"[pools.cpu]\nwarn_at = [0]", "from 1 to 100"},
             {"[pools.cpu]\nprice = 0.1", "currency"},
             {"[pools.gpus]", "call it \"gpu\""},
             {"[[pools]]\nname = 'cpu'", "[pools.NAME]"},
             {"pool = 'cpu'", "the site has no pool \"cpu\""}})
        EXPECT_THAT(error_of([&, text = pools] { site_of(with_queue("", text)); }),
                    HasSubstr(cause));
}

Cost most_for(const ShapeIndex& index, const PricedJob& priced, const Overtime& overtime = {}) {
    return MaxCost(index, priced).cost(overtime);
}

TEST(MaxCost, TheSiteFillsInWhatTheRequestLeavesOpen) {
    const ShapeIndex index = budgets_site();
    const Gres gpu{"gpu"};
    EXPECT_THAT(most_for(index, {}), ElementsAre(costs("cpu", 1)));
    EXPECT_THAT(most_for(index, {.request = {.tasks = 40}, .minutes = 30, .members = 3}),
                ElementsAre(costs("cpu", 20))); // for each
    EXPECT_THAT(most_for(index, {.cpus = 20}), ElementsAre(costs("cpu", 20)));
    EXPECT_THAT(most_for(index, {.request = {.min_nodes = 1, .max_nodes = 3, .tasks_per_node = 4}}),
                ElementsAre(costs("cpu", 12)));
    EXPECT_THAT(most_for(index, {.request = {.tasks = 8, .gres_per_node = {gpu}}}),
                ElementsAre(costs("gpu", 2))); // Slurm may spread the tasks over both nodes
    EXPECT_THAT(most_for(index, {.request = {.gres_per_job = {{"gpu", "", 6}}}}),
                ElementsAre(costs("gpu", 6)));
    EXPECT_THAT(most_for(index, {.request = {.whole_nodes = "--exclusive"}}),
                ElementsAre(costs("cpu", 16), costs("fpga", 1), costs("gpu", 4)));
    EXPECT_THAT(most_for(index, {}, {30min}), ElementsAre(costs("cpu", 1.5)));
    EXPECT_THAT(most_for(index, {}, {Overtime::unlimited}), ElementsAre(costs("cpu", 1)));
}

TEST(CostAccount, SaysWhatIsCountedWhyAndWhatWouldLowerIt) {
    const ShapeIndex index =
        site_of(with_queue("", "[pools.cpu]\ncharge = 'max(cores, memory / 2GB) * "
                               "hours'\n[pools.gpu]\ntype_rates = { new = 3 }"));
    EXPECT_EQ(
        account_for(index, {},
                    {.request = {.tasks = 2, .gres_per_node = {{"gpu"}}}, .minutes = 360}, "gpu")
            .text(),
        "2 GPUs x 6 hours x a rate of 3, as Slurm may spread it over 2 nodes, and it could get "
        "the dearest type of device; -N1 would lower it to 18; naming the type old would lower it "
        "to 12");
    EXPECT_EQ(
        account_for(index, {}, {.request = {.memory_per_cpu = 4096}, .minutes = 60}, "cpu").sum,
        "max(cores, memory / 2gb) * hours (cores = 1, memory = 8, hours = 1)");
}

TEST(MaxCost, AnAbsurdRequestStaysAbsurd) {
    const PricedJob priced{
        .request = {.min_nodes = UINT32_MAX, .tasks = UINT32_MAX, .cpus_per_task = 65000},
        .minutes = UINT32_MAX};
    EXPECT_THAT(most_for(budgets_site(), priced), ElementsAre(Pair("cpu", largest_amount)));
    EXPECT_EQ(capped_product(largest_amount, 4'000'000), largest_total);
}

RC_GTEST_PROP(MaxCost, NoSpreadOfTasksCostsMore, ()) {
    static const ShapeIndex index =
        site_of(with_queue("", "[pools.cpu]\ncharge = '(cores + memory + node_share + nodes) * "
                               "hours'\n[pools.gpu]\ntype_rates = { new = 3 }"));
    Request request{.cpus_per_task = *rc::gen::inRange<std::uint64_t>(1, 4), .memory_per_cpu = 512};
    const bool wants_gpu = *rc::gen::arbitrary<bool>();
    if (wants_gpu)
        request.gres_per_node = {{"gpu"}};
    Allocation given;
    for (const std::string& node : index.site().node_names()) {
        const Hardware& hardware = index.shape_of(node)->hardware;
        const auto tasks =
            *rc::gen::inRange<std::uint64_t>(0, hardware.cpus() / request.cpus_per_task + 1);
        if (tasks == 0)
            continue;
        const unsigned threads = hardware.threads_per_core;
        request.tasks += tasks;
        given.nodes += node + ",";
        given.cpus += (tasks * request.cpus_per_task + threads - 1) / threads * threads;
        if (wants_gpu)
            given.devices.push_back({"gpu", hardware.gpus.back().type});
    }
    RC_PRE(request.tasks > 0U);
    given.memory = given.cpus * request.memory_per_cpu;
    const Cost most = most_for(index, {.qos = "normal", .request = request, .minutes = 60});
    for (const auto& [pool, amount] : cost_of(index, given, "q"))
        RC_ASSERT(amount <= most.at(pool));
}

TEST(ArrayIndices, AreCountedOnce) {
    for (const auto& [text, count] : std::map<std::string, std::uint64_t>{
             {"7", 1}, {"1-10%2", 10}, {"0-9:4,4,20", 4}, {"[1-3]", 3}, {"[1-3]%2", 3}})
        EXPECT_EQ(ArrayIndices(text).count(), count) << text;
    for (const char* text : {"5-1", "1-9:0", "x", "0-99999999999", "0-4000000,0-4000000"})
        EXPECT_THAT(error_of([&] { ArrayIndices{text}; }), HasSubstr("is not an array")) << text;
}

TEST(Formula, NamesItsInputsWhicheverSignMultiplies) {
    EXPECT_EQ(Formula("cores×hours").inputs({}).size(), 2U);
}

} // namespace
} // namespace mortise
