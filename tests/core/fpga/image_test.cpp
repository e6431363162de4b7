// The readers run as root on users' files, so here they meet damage under the sanitizers.
#include "fpga/image/formats.hpp"
#include "fpga/image/staging.hpp"
#include "support.hpp"

#include <elf.h>
#include <rapidcheck/gtest.h>
#include <zlib.h>

namespace mortise::fpga {
namespace {

template <typename Record>
std::string bytes_of(const Record& record) {
    return {reinterpret_cast<const char*>(&record), sizeof record};
}

std::string gbs() {
    const std::string json =
        R"({"afu-image": {"interface-uuid": "69528db6-eb31-577a-8c36-68f9faa081f6", )"
        R"("accelerator-clusters": [{"accelerator-type-uuid": "d8424dc4a4a3c413f89e433683f9040b"}]}})";
    return std::string(gbs_magic) + bytes_of(static_cast<std::uint32_t>(json.size())) + json + "b";
}

/// One stored block, which needs no compressor.
std::string gzipped(const std::string& content) {
    const auto size = static_cast<std::uint16_t>(content.size());
    const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(content.data()), size);
    return std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03\x01", 11) + bytes_of(size) +
           bytes_of(static_cast<std::uint16_t>(~size)) + content +
           bytes_of(static_cast<std::uint32_t>(checksum)) + bytes_of(std::uint32_t{size});
}

std::string elf(const std::string& name, const std::string& content) {
    const Elf32_Shdr names{.sh_offset = sizeof(Elf32_Ehdr),
                           .sh_size = static_cast<Elf32_Word>(name.size() + 2)};
    const Elf32_Shdr body{.sh_name = 1,
                          .sh_offset = names.sh_offset + names.sh_size,
                          .sh_size = static_cast<Elf32_Word>(content.size())};
    const Elf32_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS32},
                            .e_shoff = body.sh_offset + body.sh_size,
                            .e_shnum = 2};
    return bytes_of(header) + '\0' + name + '\0' + content + bytes_of(names) + bytes_of(body);
}

std::string aocx() {
    return elf(".acl.fpga.bin", elf(".acl.gbs.gz", gzipped(gbs())));
}

std::string executable() {
    return elf("__CLANG_OFFLOAD_BUNDLE__sycl-fpga_aocx-intel-unknown", aocx());
}

std::string xclbin() {
    std::string file = std::string(xclbin_magic) + std::string(492, '\0');
    for (const auto& [offset, value] : {std::pair<std::size_t, std::uint64_t>(304, 500),
                                        {352, 'u'},
                                        {416, 1},
                                        {448, 1},
                                        {480, 496},
                                        {488, 4}})
        file.replace(offset, sizeof value, bytes_of(value));
    return file;
}

Image read(const std::string& content) {
    const StagedFile file(std::filesystem::temp_directory_path());
    file.append(content);
    return read_loadable_image(file.bytes());
}

} // namespace

TEST(Images, EachFormatIsKnownByItsContent) {
    EXPECT_EQ(read(gbs()).target.shell.interface_id, "69528db6eb31577a8c3668f9faa081f6");
    EXPECT_EQ(read(aocx()).format, Format::aocx);
    EXPECT_EQ(read(executable()).extension, ".fpga");
    EXPECT_EQ(read(executable()).id, read(gbs()).id);
    EXPECT_EQ(read(aocx()).id, read(gbs()).id);
    EXPECT_EQ(read(xclbin()).target, (ImageTarget{Vendor::amd, {.platform = "u"}}));
}

TEST(Images, EveryCutIsNoticed) {
    for (const std::string& whole : {gbs(), aocx(), executable(), xclbin()})
        for (std::size_t length = 0; length < whole.size(); ++length)
            EXPECT_THAT(error_of([&] { read(whole.substr(0, length)); }), HasSubstr("cut short"))
                << length;
}

TEST(Images, DeepMetadataIsRefused) {
    const std::string json(100000, '[');
    EXPECT_THAT(error_of([&] {
                    read(std::string(gbs_magic) + bytes_of(std::uint32_t{100000}) + json + "b");
                }),
                HasSubstr("nested deeper"));
}

TEST(Images, TheDigestIsSha256) {
    const StagedFile file(std::filesystem::temp_directory_path());
    file.append("abc");
    EXPECT_EQ(digest_of(file.bytes()),
              "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

RC_GTEST_PROP(Images, DamageGivesAnErrorOrAnImageWithIds, ()) {
    std::string content = *rc::gen::element(gbs(), aocx(), executable(), xclbin());
    for (int hits = *rc::gen::inRange(1, 5); hits > 0; --hits)
        content[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, content.size()))] =
            *rc::gen::element('\0', '\x14', '\x7f', '\xff', '"', '[');
    std::string id;
    RC_ASSERT(error_of([&] { id = read(content).id; }) != "no error" || id.size() == 32U);
}

} // namespace mortise::fpga
