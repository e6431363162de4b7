#include "site/gpu_parts.hpp"

#include "conf_support.hpp"
#include "site/device_blocks.hpp"
#include "slurmconf/compare.hpp"

namespace mortise::slurmconf {
namespace {

class GpuParts : public ImportedCluster {
protected:
    Site with_gres(std::string_view gres, std::string_view gres_conf = "AutoDetect=nvml\n") {
        write("slurm.conf",
              fmt::format("ClusterName=lab\nGresTypes=gpu,shard\n"
                          "AccountingStorageType=accounting_storage/slurmdbd\n"
                          "NodeName=n1 Sockets=2 CoresPerSocket=8 RealMemory=8192 Gres={}\n"
                          "PartitionName=all Nodes=n1 Default=YES\n",
                          gres));
        write("gres.conf", gres_conf);
        return import_slurm(read_conf(root / "slurm.conf"), read_conf(root / "gres.conf")).site;
    }
};

TEST(WideCores, PassOnAMachineWhoseGpusAreNearestToHalfOfThem) {
    const Site site = load_site(MORTISE_SOURCE_FOLDER "/examples/dgx-a100.toml");
    const auto findings_with = [&](const std::vector<std::string>& nearest) {
        Hardware machine = undivided(site.groups[0].hardware);
        for (std::size_t at = 0; at < machine.gpus.size(); ++at)
            machine.gpus[at].cores = nearest[at / 2];
        Findings findings;
        compare_hardware(RequiredSettings(site, {}), "dgx1", {}, machine, findings);
        return findings.all().size();
    };
    EXPECT_EQ(cores_per_block(site.groups[0].hardware), 16U);
    EXPECT_EQ(findings_with({"48-63", "16-31", "112-127", "80-95"}), 0U);
    EXPECT_EQ(findings_with({"16-31", "48-63", "112-127", "80-95"}), 4U);
}

TEST_F(GpuParts, AProfileNamesItsPartOfACard) {
    EXPECT_DOUBLE_EQ(part_of_card("nvidia_a100_3g.20gb"), 3.0 / 7);
    EXPECT_DOUBLE_EQ(part_of_card("2g.12gb"), 0.5);
    for (const char* whole : {"7g.80gb", "a100_80gb", "big.gb"})
        EXPECT_DOUBLE_EQ(part_of_card(whole), 1) << whole;
}

TEST_F(GpuParts, TheSlicesOfOneCardAreOnOneSocketAndCountAsOne) {
    const Site site = with_gres("gpu:1g.10gb:14");
    const std::vector<Gpu>& slices = site.groups[0].hardware.gpus;
    EXPECT_EQ(std::ranges::count(slices, 0U, &Gpu::socket), 7);
    EXPECT_EQ(
        std::ranges::count(with_gres("gpu:1g.10gb:7").groups[0].hardware.gpus, 0U, &Gpu::socket),
        7);

    Hardware machine = site.groups[0].hardware;
    machine.gpus = {{.type = "a100"}, {.type = "a100", .socket = 1}};
    Findings findings;
    compare_hardware(RequiredSettings(site, {}), "n1", {}, machine, findings);
    EXPECT_THAT(findings.all(), IsEmpty());
}

TEST_F(GpuParts, ShardsAreImportedAndASiteWithBudgetsMustHaveThem) {
    EXPECT_EQ(with_gres("gpu:4,shard:1k").groups[0].hardware.shards, 256U);
    Site site = with_pool(with_gres("gpu:4,shard:32"));
    EXPECT_EQ(site.groups[0].hardware.shards, 8U);
    EXPECT_THAT(format_site(site), HasSubstr("shards = 8\n"));
    EXPECT_THAT(found(Severity::fault, site), IsEmpty());
    site.groups[0].hardware.shards = 0;
    EXPECT_THAT(found(Severity::fault, site), ElementsAre(HasSubstr("8 shards of each GPU")));
    const Site uneven =
        with_gres("gpu:2,shard:10",
                  "Name=gpu File=/dev/nvidia[0-1]\n"
                  "Name=shard File=/dev/nvidia0 Count=8\nName=shard File=/dev/nvidia1 Count=2\n");
    EXPECT_EQ(uneven.groups[0].hardware.shards, 8U);
}

} // namespace
} // namespace mortise::slurmconf
