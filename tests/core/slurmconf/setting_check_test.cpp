#include "slurmconf/setting_check.hpp"

#include "slurmconf/conf_support.hpp"

namespace mortise::slurmconf {
namespace {

class Settings : public ImportedCluster {
protected:
    /// With further settings for the cluster, the node and the partition.
    void configure(std::string_view cluster, std::string_view node = "",
                   std::string_view partition = "") const {
        write("slurm.conf",
              fmt::format("AccountingStorageType=accounting_storage/slurmdbd SelectType=cons_tres\n"
                          "{}\n"
                          "NodeName=n1 Sockets=2 CoresPerSocket=4 RealMemory=8192 Gres=gpu:2 {}\n"
                          "PartitionName=all Nodes=n1 {}\n",
                          cluster, node, partition));
    }

    [[nodiscard]] Site site_that(unsigned features) const {
        Site site = imported();
        site.queues.front().share = (features & uses_blocks) != 0 ? Share::blocks : Share::cores;
        if ((features & uses_keep) != 0)
            site.queues.front().keep = Keep{1, 512};
        if ((features & uses_cards) != 0)
            site.groups.front().hardware.fpgas.push_back({.type = "a10", .files = {"/dev/port"}});
        return (features & uses_budgets) != 0 ? with_pool(site) : site;
    }

    void expect_refused(unsigned features, const std::string& text) const {
        for (const unsigned feature :
             std::array<unsigned, 5>{0, uses_blocks, uses_keep, uses_cards, uses_budgets}) {
            const auto faults = found(Severity::fault, site_that(feature));
            if ((features & feature) == 0) {
                EXPECT_THAT(faults, IsEmpty()) << feature;
                continue;
            }
            EXPECT_THAT(faults, ElementsAre(HasSubstr(text))) << feature;
            EXPECT_EQ(rendering_of(site_that(feature)).mortise_conf, "");
        }
    }
};

constexpr unsigned every_feature = uses_blocks | uses_keep | uses_cards | uses_budgets;

TEST_F(Settings, OfTheClusterAreRefusedOnlyWithTheFeaturesThatTheyBreak) {
    for (const auto& [setting, features] : std::vector<std::pair<std::string, unsigned>>{
             {"AuthType=auth/none", uses_budgets},
             {"accountingstorageenforce=limits,NoJobs", uses_budgets},
             {"PrioritySiteFactorPlugin=site_factor/own", uses_keep | uses_budgets},
             {"PreemptParameters=min_exempt_priority=500", uses_keep | uses_budgets},
             {"FederationParameters=fed_display", every_feature},
             {"SelectType=select/cray_aries", uses_blocks | uses_keep},
             {"NodeFeaturesPlugins=node_features/knl_generic", uses_blocks | uses_keep},
             {"SchedulerParameters=defer,extra_constraints", uses_cards},
             {"PrivateData=jobs,nodes", uses_cards},
             {"FrontendName=front", uses_blocks | uses_keep | uses_cards}}) {
        configure(setting);
        expect_refused(features, "slurm.conf:2: " + setting + " does not go with");
    }
}

TEST_F(Settings, KeptCoresGoWithNoSuspensionAndAreLentOnlyIfSlurmCanPreempt) {
    configure("PreemptType=preempt/partition_prio PreemptMode=SUSPEND,GANG");
    expect_refused(uses_keep, "slurm.conf:2: PreemptMode=SUSPEND,GANG of partition all");
    const auto faults_with = [&](const std::string& settings, const std::string& low) {
        configure(settings, "", "\nPartitionName=low Nodes=n1 " + low);
        Site site = site_that(uses_keep);
        site.queues.back().keep.reset();
        site.queues.back().borrow = true;
        return found(Severity::fault, site);
    };
    const std::string by_partition = "PreemptType=preempt/partition_prio PreemptMode=REQUEUE";
    EXPECT_THAT(faults_with(by_partition, "PriorityTier=0"), IsEmpty());
    for (const auto& [settings, low] : {std::pair(by_partition, ""),
                                        {by_partition, "PriorityTier=0 PreemptMode=OFF"},
                                        {"", "PriorityTier=0"}})
        EXPECT_THAT(faults_with(settings, low), ElementsAre(HasSubstr("could not take them back")));
}

TEST_F(Settings, OfNodesAndPartitionsAreRefusedWithTheirNames) {
    configure("", "RestrictedCoresPerGPU=1");
    expect_refused(uses_blocks, "n1: slurm.conf:3: RestrictedCoresPerGPU=1");
    configure("PartitionName=DEFAULT MaxCPUsPerNode=3");
    expect_refused(uses_blocks, "slurm.conf:2: MaxCPUsPerNode=3 of partition all");
    configure("", "", "Alternate=other State=INACTIVE");
    expect_refused(uses_blocks | uses_keep | uses_budgets, "slurm.conf:4: Alternate=other");
}

TEST_F(Settings, ANodeOfOnlyCpusCannotHaveBlocks) {
    for (const char* cpus : {"CPUs=16", "CPUs=96", "Procs=2"}) {
        write("slurm.conf", fmt::format("NodeName=n1 RealMemory=8000 {}", cpus));
        EXPECT_THAT(found(Severity::fault, imported()), IsEmpty());
        EXPECT_THAT(found(Severity::fault, in_blocks(imported())),
                    ElementsAre(fmt::format("n1: slurm.conf:1: {} does not go with blocks: Slurm "
                                            "takes each core for a socket",
                                            cpus)));
    }
}

TEST_F(Settings, JsonThatLuaPutsInAdminCommentIsRefused) {
    configure("JobSubmitPlugins=lua");
    write("job_submit.lua", "-- job.admin_comment = '{}'\njob.admin_comment = 'seen=1'\n");
    expect_refused(0, "");
    write("job_submit.lua", "\njob.admin_comment = json.encode(notes)\n");
    expect_refused(every_feature, "job_submit.lua:2: AdminComment=JSON");
}

TEST_F(Settings, CommonOnesPassAndStayAsTheSiteWroteThem) {
    const std::string defaults = "DefMemPerGPU=1500 DefCpuPerGPU=2 DefMemPerCPU=100 "
                                 "MaxMemPerCPU=900 MaxMemPerNode=8000 DefMemPerNode=100";
    configure("SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE AuthType=auth/munge "
              "AccountingStorageEnforce=all,nosteps PrioritySiteFactorPlugin=site_factor/none "
              "PriorityWeightQOS=1000000000 PrivateData=jobs " +
                  defaults,
              "MemSpecLimit=512 State=CLOUD",
              defaults + " DefaultTime=30 MaxCPUsPerNode=4 Alternate=other");
    for (const unsigned feature : {uses_blocks, uses_keep, uses_cards, uses_budgets}) {
        const Rendering rendering = rendering_of(site_that(feature));
        EXPECT_TRUE(rendering.findings.all().empty()) << rendering.findings.all().at(0).what;
        const auto own =
            std::ranges::find(rendering.revisions, root / "slurm.conf", &Revision::file);
        ASSERT_NE(own, rendering.revisions.end());
        EXPECT_THAT(own->after, HasSubstr("CR_ONE_TASK_PER_CORE"));
        EXPECT_THAT(own->after, HasSubstr("PrivateData=jobs " + defaults));
        EXPECT_THAT(own->after, HasSubstr("Nodes=n1 " + defaults));
        EXPECT_THAT(rendering.mortise_conf, testing::Not(HasSubstr("MemPer")));
    }
}

TEST_F(Settings, OtherTimesThanTheSitesAreOnlyWarnedOf) {
    configure("");
    const Site site = site_that(uses_budgets);
    configure("", "", "DefaultTime=6:00:00");
    EXPECT_THAT(found(Severity::fault, site), IsEmpty());
    EXPECT_THAT(found(Severity::warning, site), ElementsAre(HasSubstr("default time 6:00:00")));
}

TEST_F(Settings, AnUnknownOneIsNamedWithItsPlaceButNotItsValue) {
    configure("FuturePass=secret", "Colour=red", "Weight=1");
    write("gres.conf", "\nName=gpu Speed=9\n");
    write("cgroup.conf", "ConstrainDevices=yes\nConstrainHeat=yes\n");
    EXPECT_THAT(found(Severity::fault, imported()), IsEmpty());
    EXPECT_THAT(found(Severity::warning, imported()),
                ElementsAre(R"(cgroup.conf:2: Mortise does not know the setting "ConstrainHeat")",
                            R"(gres.conf:2: Mortise does not know the setting "Speed")",
                            R"(slurm.conf:2: Mortise does not know the setting "FuturePass")",
                            R"(slurm.conf:3: Mortise does not know the setting "Colour")",
                            R"(slurm.conf:4: Mortise does not know the setting "Weight")"));
}

TEST(SettingTable, ListsEachSettingOnceAndMarksThoseWithALimit) {
    for (const KnownSetting& setting : known_settings())
        EXPECT_EQ(find_known(setting.scope, lower_case(setting.name)), &setting) << setting.name;
    std::set<std::string_view> in_no_file;
    for (const Limit& limit : setting_limits())
        if (const KnownSetting* known = find_known(limit.scope, limit.key))
            EXPECT_EQ(known->treatment, Treatment::limited) << limit.key;
        else
            in_no_file.insert(limit.key);
    EXPECT_THAT(in_no_file, ElementsAre("admincomment", "extra", "federation"));
}

using Notes = ImportedCluster;

TEST_F(Notes, NameWhatWouldSurpriseASiteWithBudgets) {
    write("slurm.conf", "ClusterName=lab\nSlurmctldHost=one\nSlurmctldHost=two\n"
                        "AccountingStorageType=accounting_storage/slurmdbd\n"
                        "PriorityWeightFairshare=100\nNodeName=n1 CPUs=4 RealMemory=8192\n"
                        "PartitionName=all Nodes=n1 Default=YES\n");
    Site site = with_pool(imported());
    const Rendering first = rendering_of(site);
    for (const char* words : {"must be in MariaDB", "PriorityWeightFairshare=0", "DefaultTime"})
        EXPECT_THAT(first.notes, testing::Contains(HasSubstr(words)));

    write("mortise.conf", first.mortise_conf);
    for (const Revision& revision : first.revisions)
        write_file(revision.file, revision.after);
    site.daemon.database = "/etc/slurm/ledger.conf";
    EXPECT_THAT(rendering_of(site).notes.back(), HasSubstr("Restart each mortised"));
}

} // namespace
} // namespace mortise::slurmconf
