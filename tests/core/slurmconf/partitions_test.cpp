#include "slurmconf/conf_support.hpp"

namespace mortise::slurmconf {
namespace {

class Partitions : public ImportedCluster {
protected:
    void configure(std::string_view lines, std::string_view selector = "cons_tres") const {
        write("slurm.conf",
              fmt::format("SelectType=select/{}\n"
                          "NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8192\n"
                          "{}\n",
                          selector, lines));
    }

    /// With what render would change in it.
    [[nodiscard]] std::string conf_for(const Site& site) const {
        const Rendering rendering = rendering_of(site);
        const auto own =
            std::ranges::find(rendering.revisions, root / "slurm.conf", &Revision::file);
        return own != rendering.revisions.end() ? own->after : "refused";
    }
};

TEST_F(Partitions, SelectLinearGivesWholeNodesAlsoOnceAnotherQueueHasBlocks) {
    configure("PartitionName=a Nodes=n1\nPartitionName=b Nodes=n2", "linear");
    EXPECT_THAT(imported().queues, testing::Each(testing::Field(&Queue::share, Share::nodes)));
    EXPECT_THAT(conf_for(imported()), HasSubstr("PartitionName=b Nodes=n2\n"));
    EXPECT_THAT(conf_for(in_blocks(imported())), HasSubstr("Nodes=n2 OverSubscribe=EXCLUSIVE"));
}

TEST_F(Partitions, NoSelectTypeMeansWhatTheReleaseMakesOfIt) {
    const auto lines = lines_of("NodeName=n1");
    EXPECT_EQ(import_slurm(lines, {}, false).site.queues.at(0).share, Share::nodes);
    EXPECT_EQ(import_slurm(lines, {}, true).site.queues.at(0).share, Share::cores);
}

TEST_F(Partitions, AnExclusiveOneMayLieOverSharedNodes) {
    for (const char* exclusive : {"OverSubscribe=EXCLUSIVE", "Exclusive=Node"}) {
        configure(fmt::format("PartitionName=a Nodes=ALL {}\nPartitionName=b Nodes=n1", exclusive));
        const Site site = parse_site(format_site(imported()), "site.toml");
        EXPECT_EQ(site.queues.at(0).share, Share::nodes);
        EXPECT_EQ(site.queues.at(1).share, Share::cores);
        EXPECT_EQ(ShapeIndex(site).shape_of("n1")->share, Share::cores);
        EXPECT_EQ(ShapeIndex(site).shape_of("n2")->share, Share::nodes);
        EXPECT_THAT(conf_for(site), HasSubstr(fmt::format("Nodes=ALL {}\n", exclusive)));
    }
}

TEST_F(Partitions, BlocksEndTheNewerFormOfExclusiveToo) {
    configure("PartitionName=a Nodes=ALL Exclusive=NODE");
    EXPECT_THAT(conf_for(in_blocks(imported())), HasSubstr("Nodes=ALL Exclusive=NO "));
}

TEST_F(Partitions, OneForMaintenanceOverAllNodesForcesBlocksOnNone) {
    for (const char* closed : {"RootOnly=YES", "State=INACTIVE", "AllowGroups=hpcadmins,root",
                               "Hidden=YES AllowAccounts=ops"}) {
        configure(fmt::format("PartitionName=maint Nodes=ALL {}\nPartitionName=a Nodes=n1\n"
                              "PartitionName=b Nodes=n2",
                              closed));
        const Site site = parse_site(format_site(in_blocks(imported())), "site.toml");
        EXPECT_EQ(site.share_of("n2"), Share::cores);
        EXPECT_THAT(found(Severity::warning, site), ElementsAre(HasSubstr("maint is for maint")));
        EXPECT_THAT(conf_for(site), HasSubstr(fmt::format("Nodes=ALL {}\n", closed)));
    }
}

TEST_F(Partitions, OneThatUsersCanReachIsNotForMaintenance) {
    for (const char* open : {"Hidden=YES", "AllowGroups=physics,admins", "State=UP"}) {
        configure(fmt::format("PartitionName=a Nodes=n1\nPartitionName=wide Nodes=ALL {}", open));
        Site site = in_blocks(imported());
        ASSERT_EQ(site.queues.size(), 2U);
        site.queues.pop_back();
        EXPECT_THAT(found(Severity::fault, site),
                    ElementsAre(HasSubstr("wide is not in the site")));
    }
}

TEST_F(Partitions, TheOnlyOneIsImportedEvenIfItIsDown) {
    configure("PartitionName=a Nodes=ALL State=DOWN");
    EXPECT_EQ(imported().queues.at(0).name, "a");
}

} // namespace
} // namespace mortise::slurmconf
