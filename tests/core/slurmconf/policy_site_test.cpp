#include "slurmconf/conf_support.hpp"

namespace mortise::slurmconf {
namespace {

Import slurms_cluster() {
    return import_slurm(lines_of(R"(ClusterName=Lab
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=8192
NodeName=c[1-3] Features=ib
NodeName=g[1-2] Gres=gpu:k40:1
PartitionName=gpu Nodes=g[1-2] MaxTime=60 DefaultTime=30 OverSubscribe=EXCLUSIVE
PartitionName=cpu Nodes=c[1-3] Default=YES
PartitionName=debug Nodes=c3
PartitionName=maint Nodes=ALL RootOnly=YES)"),
                        {});
}

Site policy(std::string_view text) {
    return parse_site(text, "policy.toml", {}, [] { return as_slurms_site(slurms_cluster()); });
}

TEST(PolicySite, AnEmptyOneIsWhatImportWrites) {
    EXPECT_EQ(policy(""), without_maintenance(slurms_cluster()).site);
}

TEST(PolicySite, AddsToSlurmsPartitionsInSlurmsOrder) {
    const Site site = policy(R"([[queues]]
name = "gpu"
keep = { cores = 2 }
max_walltime = "10m"
[pools.gpu]
queue_rates = { debug = 0 }
type_rates = { k40 = 2 })");
    ASSERT_EQ(site.queues.size(), 3U);
    EXPECT_EQ(site.queues.front().name, "cpu");
    const std::chrono::minutes limit(10);
    EXPECT_EQ(*site.find_queue("gpu"), (Queue{.name = "gpu",
                                              .nodes = {"g1", "g2"},
                                              .keep = Keep{2, 2048},
                                              .default_walltime = limit,
                                              .max_walltime = limit}));
    EXPECT_EQ(parse_site(format_site(site), "mortise.conf"), site);
}

TEST(PolicySite, SaysWhatSlurmsFilesDoNot) {
    const Site site = policy(R"(from_slurm = true
[[nodes]]
names = "c2,g2"
properties = "pac"
fpgas = [{ type = "a10", socket = 1 }]
[[nodes]]
names = "dyn1"
sockets = 1
cores_per_socket = 2
memory = "1GiB"
[[queues]]
name = "cpu"
nodes = "dyn1"
[[queues]]
name = "maint")");
    EXPECT_THAT(site.find_group("c1")->names, ElementsAre("c1", "c3"));
    EXPECT_THAT(site.find_group("c2")->properties, ElementsAre("ib", "pac"));
    EXPECT_EQ(site.find_group("g1")->hardware.devices(), 1U);
    EXPECT_EQ(site.find_group("g2")->hardware.devices(), 2U);
    EXPECT_THAT(site.queues.front().nodes, ElementsAre("c1", "c2", "c3", "dyn1"));
    EXPECT_EQ(site.queues.back().name, "maint");
}

TEST(PolicySite, AFileWithItsOwnNodesDoesNotAskSlurm) {
    const Site site =
        policy("[[nodes]]\nnames = 'x'\nsockets = 1\ncores_per_socket = 1\nmemory = '1G'");
    EXPECT_THAT(site.node_names(), ElementsAre("x"));
}

TEST(PolicySite, SlipsAreNamedWithTheirPlace) {
    for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
             {"[[queues]]\nname = 'gpus'",
              R"(2: name: Slurm has no partition "gpus" with nodes; did you mean "gpu")"},
             {"[[queues]]\nname = 'cpu'\nshare = 'blocks'",
              "2: name: Slurm's partition debug holds c3 too"},
             {"[[queues]]\nname = 'cpu'\n[[queues]]\nname = 'cpu'",
              R"(4: name: "cpu" is declared twice)"},
             {"from_slurm = true\n[[nodes]]\nnames = 'g[2-3]'",
              R"(3: names: "g3" is no node of Slurm's)"},
             {"from_slurm = true\n[[nodes]]\nnames = 'g1'\nthreads_per_core = 2",
              "4: threads_per_core: Slurm gives this"},
             {"from_slurm = false", "1: there are no nodes"}})
        EXPECT_THAT(error_of([&, &written = text] { policy(written); }),
                    HasSubstr("policy.toml:" + message));
}

} // namespace
} // namespace mortise::slurmconf
