#include "fpga/image/staging.hpp"
#include "fpga/image/store.hpp"
#include "os/protection.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

namespace mortise::fpga {
namespace {

constexpr std::string_view site_with_kind = R"x(
[[nodes]]
names = "n"
sockets = 1
cores_per_socket = 4
memory = "8G"
fpgas = [{ type = "p520" }]

[fpga]
blank = "hello"
clear = ["/sbin/wipe", "{pci}"]

[fpga.kinds.p520]
pci_ids = ["1172:5170"]
files = ["/dev/acl{index}"]
extension = ".aocx"
load = ["aocl", "program", "acl{index}", "{image}"]
reset = ["aocl", "reset", 'say "\"']
health = ["aocl", "diagnose"]
healthy = 'PASSED\.'
temperature = "([0-9.]+) C"
)x";

Site site_where(std::string_view from = "", std::string_view to = "") {
    std::string text(site_with_kind);
    return parse_site(text.replace(text.find(from), from.size(), to), "site.toml");
}

using Protection = InFolder;

} // namespace

TEST(CardKinds, ACardOfThatTypeIsOfTheKindAndSurvivesBeingWritten) {
    const Site site = site_where();
    EXPECT_EQ(site.groups[0].hardware.fpgas[0].vendor, Vendor::other);
    EXPECT_EQ(parse_site(format_site(site), "site.toml"), site);
}

TEST(CardKinds, IdsAndExtensionsAreReadAsToolsPrintThem) {
    for (const char* id : {R"("[1172:5170]")", R"("0x1172:0X5170")", R"(" 1172 : 5170 ")"})
        EXPECT_EQ(site_where(R"(["1172:5170"])", id), site_where()) << id;
    EXPECT_EQ(site_where(".aocx", "AOCX"), site_where());
}

TEST(CardKinds, BadInputIsNamed) {
    using Case = std::array<const char*, 3>;
    for (const auto& [from, to, message] :
         {Case{"1172:5170", "1172", "\"1172\" is not a PCI id"},
          Case{"/dev/acl", "/sys/acl", "is not a device file"},
          Case{"acl{index}\", \"{image}", "acl{index}", "add {image} or {id}"},
          Case{"{image}", "{file}", "\"{file}\" is no placeholder"},
          Case{"\"diagnose\"", "\"{image}\"", "\"{image}\" is no placeholder"},
          Case{R"(["aocl", "diagnose"])", R"("aocl diagnose")", "No shell reads it"},
          Case{"/sbin/wipe", "./wipe", "\"./wipe\" is no program"},
          Case{"([0-9.]+)", "([0-9.]+", "is not a regular expression"},
          Case{"type = \"p520\"", "type = \"x\", vendor = \"other\"", "add [fpga.kinds.x]"}})
        EXPECT_THAT(error_of([&, from = from, to = to] { site_where(from, to); }),
                    HasSubstr(message));
}

TEST(CardKinds, AFileThatMortiseCannotReadGoesByItsExtension) {
    const StagedFile file(std::filesystem::temp_directory_path());
    file.append("\177ELF, with nothing for OPAE");
    const auto kinds = site_where().fpga.kinds;
    EXPECT_EQ(read_image(file.bytes(), "FFT.AOCX", kinds).target,
              (ImageTarget{Vendor::other, {.platform = "p520"}}));
    EXPECT_THAT(error_of([&] { read_image(file.bytes(), "fft.gbs", kinds); }),
                HasSubstr("cut short"));
}

TEST(ComponentImages, EachComponentFindsItsOwn) {
    const std::string images = with_component(with_component("", 1, "/a b.gbs"), 3, "fft");
    std::vector<std::string> found;
    found.reserve(5);
    for (unsigned component = 0; component < 5; ++component)
        found.push_back(image_of_component(images, [&] { return component; }));
    EXPECT_THAT(found, testing::ElementsAre("", "/a b.gbs", "", "fft", ""));
    EXPECT_EQ(image_of_component("fft", {}), "fft");
}

TEST_F(Protection, EveryLinkOnTheWayCounts) {
    namespace fs = std::filesystem;
    fs::create_directory(root / "open");
    fs::create_symlink("/bin/sh", root / "open/hop");
    fs::create_symlink("open/hop", root / "tool");
    EXPECT_NO_THROW(require_protected(root / "tool"));
    fs::permissions(root / "open", fs::perms::all);
    EXPECT_THAT(error_of([&] { require_protected(root / "tool"); }), HasSubstr("/open"));
}

} // namespace mortise::fpga
