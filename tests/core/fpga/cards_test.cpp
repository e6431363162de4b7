#include "fpga/emulation/emulation.hpp"
#include "fpga/node/card_manager.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

namespace mortise::fpga {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class Cards : public InFolder {
protected:
    void SetUp() override {
        site = plain_site(
            {{{"n"},
              {.memory = 1024,
               .fpgas = {{.type = "arria10", .pci = "0000:b1:00.0"},
                         {.type = "u280", .vendor = Vendor::amd, .pci = "0000:04:00.1"}}}}});
        site.fpga.root = root;
        site.fpga.spool = root / "spool";
        emulate_cards(root, site.groups[0].hardware.fpgas, "/bin/true");
    }

    void write(const fs::path& file, std::string_view content) const {
        fs::create_directories((root / file).parent_path());
        write_file(root / file, content);
    }

    [[nodiscard]] NodeReport examine() const {
        write("site.toml", format_site(site));
        return CardManager(root / "site.toml", "n").examine();
    }

    Site site;
};

} // namespace

TEST_F(Cards, AnAlveoHasItsUserDmaAndManagementFiles) {
    for (const char* name :
         {"dma.qdma.u1025.0", "dma.qdma.u10250.0", "icap.m1024.0", "aximm_mon.u1025.0"})
        write(fs::path("dev/xfpga") / name, "");
    const Card card = read_cards(root).at(0);
    EXPECT_THAT(card.fpga.files,
                ElementsAre("/dev/dri/renderD129", "/dev/xfpga/dma.qdma.u1025.0", "/dev/xclmgmt1"));
    EXPECT_THAT(card.passing_files, ElementsAre("/dev/xfpga/aximm_mon.u1025.0"));
    EXPECT_EQ(card.fpga.type, "u280");
    EXPECT_EQ(card.temperature, 45U);
}

TEST_F(Cards, TheVfioGroupsOfAnAgilexMayNotLast) {
    const fs::path function = root / "sys/devices/pci0000:00/0000:b1:00.2";
    fs::create_directories(function);
    fs::create_symlink("../../../kernel/iommu_groups/42", function / "iommu_group");
    write("dev/vfio/42", "");
    const Card card = read_cards(root).at(1);
    EXPECT_THAT(card.fpga.files, ElementsAre("/dev/dfl-port.0", "/dev/dfl-fme.0"));
    EXPECT_THAT(card.passing_files, ElementsAre("/dev/vfio/42"));
}

TEST_F(Cards, OneWithoutAnAddressIsFoundByItsFile) {
    site.groups[0].hardware.fpgas[0] = {.type = "arria10", .files = {"/dev/dfl-port.0"}};
    EXPECT_EQ(examine().at(0).card.pci, "0000:b1:00.0");
    EXPECT_EQ(examine().at(0).fault, "");
}

TEST_F(Cards, AnIdOfAllOnesIsASickCard) {
    EmulatedCard(root, "0000:b1:00.0").set_loaded_id(std::string(32, 'F'));
    EXPECT_THAT(examine().at(0).fault, HasSubstr("does not answer"));
    EXPECT_EQ(examine().at(1).fault, "");
}

TEST_F(Cards, AShellOtherThanTheDeclaredOneIsAFault) {
    site.groups[0].hardware.fpgas[0].shell.interface_id = std::string(32, '1');
    EXPECT_THAT(examine().at(0).fault, HasSubstr("and the site file says 1111"));
}

TEST_F(Cards, AHotCardReturnsOnlyOnceItIsWellBelowTheLimit) {
    std::vector<bool> well;
    for (const char* degrees : {"95", "96", "94", "90", "94"}) {
        write("sys/devices/pci0000:00/0000:04:00.1/xmc.u.0/xmc_fpga_temp", degrees);
        well.push_back(examine().at(1).fault.empty());
    }
    EXPECT_THAT(well, ElementsAre(true, false, false, true, true));
}

TEST_F(Cards, AReportSurvivesItsJourney) {
    const std::string text = encode(examine());
    EXPECT_EQ(decode_report(text).size(), 2U);
    EXPECT_EQ(encode(decode_report(text)), text);
    EXPECT_TRUE(decode_report("rack 4").empty());
}

TEST(Drains, OnlyMortisesOwnAreChanged) {
    const NodeReport well(1);
    const NodeReport sick{{.card = {.pci = "A"}, .fault = "is gone"}};
    EXPECT_EQ(wanted_drain(sick, false, ""), "mortise: FPGA A is gone");
    EXPECT_EQ(wanted_drain(sick, true, "mortise: FPGA A is gone"), std::nullopt);
    EXPECT_EQ(wanted_drain(well, true, "mortise: FPGA A is gone"), "");
    EXPECT_EQ(wanted_drain(well, false, ""), std::nullopt);
    EXPECT_EQ(wanted_drain(well, true, "recabling"), std::nullopt);
    EXPECT_EQ(wanted_drain(sick, true, "recabling"), std::nullopt);
}

} // namespace mortise::fpga
