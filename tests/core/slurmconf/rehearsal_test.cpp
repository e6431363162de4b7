#include "slurmconf/rehearsal.hpp"

#include "slurmconf/conf_support.hpp"
#include "slurmconf/setting_table.hpp"

namespace mortise::slurmconf {
namespace {

Rehearsal rehearsed_from(std::string_view text, unsigned release = 2205) {
    const std::vector<ConfLine> lines = lines_of(text);
    const Import whole = import_slurm(lines, lines_of("Name=gpu File=/dev/real0"));
    return rehearsal_of(without_maintenance(whole).site, whole.site, lines, release);
}

TEST(Rehearsal, HasAFewNodesOfEachShapeAndEveryPartition) {
    const Rehearsal rehearsal = rehearsed_from(R"(DefMemPerCPU=100
DefMemPerCPU=200 PreemptType=preempt/partition_prio
NodeName=DEFAULT Sockets=2 RealMemory=8000
NodeName=c[001-500]
NodeName=slow[1-9] Weight=9
NodeName=g[1-2] Gres=gpu:1
PartitionName=DEFAULT MaxTime=60
PartitionName=wide Nodes=c[001-500],slow[1-9] MinNodes=100 QOS=wide
PartitionName=debug Nodes=c500,g[1-2] PriorityTier=5 Default=YES
PartitionName=maint Nodes=ALL State=DOWN)");
    EXPECT_EQ(rehearsal.settings, R"(DefMemPerCPU=200
PreemptType=preempt/partition_prio
NodeName=c001
NodeName=c002
NodeName=c003
NodeName=c004
NodeName=c500
NodeName=slow1 Weight=9
NodeName=slow2 Weight=9
NodeName=slow3 Weight=9
NodeName=slow4 Weight=9
NodeName=g1
NodeName=g2
PartitionName=wide MaxTime=60 MinNodes=9
PartitionName=debug MaxTime=60 PriorityTier=5
PartitionName=maint MaxTime=60 Nodes=c[001-004,500],slow[1-4],g[1-2] RootOnly=YES
)");
    EXPECT_THAT(rehearsal.site.queues.at(0).nodes, ElementsAre("c500", "g1", "g2"));
    EXPECT_THAT(rehearsal.left_out, ElementsAre("QOS", "State"));
    EXPECT_THAT(format_site(rehearsal.site), testing::Not(HasSubstr("/dev/real")));
}

TEST(Rehearsal, ManyShapesGetOneNodeEach) {
    std::string text;
    for (unsigned shape = 0; shape < 70; ++shape)
        text += fmt::format("NodeName=s{0}n[1-5] RealMemory=10{0}\n", shape);
    EXPECT_EQ(rehearsed_from(text).site.node_names().size(), 70U);
}

TEST(Rehearsal, TakesNoSettingThatItsReleaseCannotRead) {
    constexpr const char* text =
        "NodeName=n\nPartitionName=p Nodes=n MaxCPUsPerSocket=4 Exclusive=NODE";
    EXPECT_THAT(rehearsed_from(text, 2205).settings, HasSubstr("=p OverSubscribe=EXCLUSIVE\n"));
    EXPECT_THAT(rehearsed_from(text, 2605).settings,
                HasSubstr("=p MaxCPUsPerSocket=4 Exclusive=NODE\n"));
}

TEST(Rehearsal, TakesNoPathOrServerFromAnySetting) {
    for (const char* value : {"/real/path", "a@real.example", "select/../real", "\"a real b\""}) {
        std::string cluster = fmt::format("Unknown={}\n", value);
        std::string node = "NodeName=n";
        std::string partition = "PartitionName=p Nodes=n";
        for (const KnownSetting& setting : known_settings())
            (setting.scope == Scope::node        ? node
             : setting.scope == Scope::partition ? partition
                                                 : cluster) +=
                setting.is_rehearsed || setting.scope == Scope::cluster
                    ? fmt::format(" {}={}", setting.name, value)
                    : "";
        const Import plain = import_slurm(lines_of("NodeName=n\nPartitionName=p Nodes=n"), {});
        const auto lines = lines_of(fmt::format("{}\n{}\n{}", cluster, node, partition));
        EXPECT_EQ(rehearsal_of(plain.site, plain.site, lines, 2605).settings,
                  "NodeName=n\nPartitionName=p\n");
    }
}

TEST(Rehearsal, AllowsNoSettingThatIsNamedLikeAHostOrAScript) {
    for (const KnownSetting& setting : known_settings())
        for (const char* word : {"host", "addr", "port", "machine", "controller", "file", "dir",
                                 "loc", "prog", "prolog", "epilog", "script", "plug", "pass"})
            EXPECT_FALSE(setting.is_rehearsed &&
                         lower_case(setting.name).find(word) != std::string::npos)
                << setting.name;
}

} // namespace
} // namespace mortise::slurmconf
