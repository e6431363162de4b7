#include "slurmconf/conf_support.hpp"

namespace mortise::slurmconf {
namespace {

using NodeLines = ImportedCluster;

TEST_F(NodeLines, RenderAcceptsTheMemoryThatImportLeavesForJobs) {
    write("slurm.conf", "NodeName=n1 Sockets=2 CoresPerSocket=4 RealMemory=8192 MemSpecLimit=512");
    EXPECT_EQ(imported().groups.at(0).hardware.memory, 7680U);
    EXPECT_THAT(found(Severity::fault, in_blocks(imported())), IsEmpty());
}

TEST_F(NodeLines, MoreSocketsThanASiteCanHoldBecomeCores) {
    write("slurm.conf", "NodeName=n1 CPUs=192 ThreadsPerCore=2 RealMemory=8000");
    EXPECT_EQ(imported().groups.at(0).hardware, (Hardware{1, 96, 2, 8000}));
}

TEST_F(NodeLines, OneSocketStandsForSlurmsOnlyWhereNoPolicyLooksAtSockets) {
    write("slurm.conf", "NodeName=n1 Sockets=16 RealMemory=8000");
    const Site site = plain_site({{.names = {"n1"}, .hardware = {1, 16, 1, 8000}}});
    EXPECT_THAT(found(Severity::fault, site), IsEmpty());
    EXPECT_THAT(found(Severity::fault, in_blocks(site)),
                ElementsAre(HasSubstr("but Slurm has 16 sockets of 1 core")));
}

TEST_F(NodeLines, ASiteMayHaveNodesThatSlurmLacksButNotOnlySuch) {
    const std::string nodes =
        "NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8192 Gres=gpu:1\n";
    const std::string queues = "PartitionName=a Nodes=ALL\n";
    write("slurm.conf", nodes + queues);
    write("gres.conf", "NodeName=n[1-2] Name=gpu File=/dev/nvidia0\n");
    Site site = in_blocks(imported());
    site.groups.at(0).hardware.gpus.at(0).file = "/dev/nvidia0";

    write("slurm.conf", "NodeName=n1" + nodes.substr(nodes.find(' ')) + queues);
    EXPECT_THAT(found(Severity::fault, site), IsEmpty());
    EXPECT_THAT(found(Severity::warning, site),
                ElementsAre("n2: in the site, but no node of Slurm's just now"));
    EXPECT_THAT(rendering_of(site).revisions.at(0).after,
                HasSubstr("NodeName=n[1-2] Name=gpu File=/dev/nvidia0 Cores=0-3"));

    write("slurm.conf", "NodeName=other\n" + queues);
    EXPECT_THAT(found(Severity::fault, site),
                testing::Contains("n[1-2]: in the site, but no node of Slurm's"));
}

} // namespace
} // namespace mortise::slurmconf
