// AMD's .xclbin: a header, a table of sections, and the sections.
#include "fpga/image/formats.hpp"
#include "util/strings.hpp"

#include <libfdt.h>

#include <algorithm>

namespace mortise::fpga {
namespace {

namespace offset {
constexpr std::uint64_t signature_length = 8;
constexpr std::uint64_t length = 304;
constexpr std::uint64_t mode = 332;
constexpr std::uint64_t interface_id = 336;
constexpr std::uint64_t platform = 352;
constexpr std::uint64_t id = 416;
constexpr std::uint64_t section_count = 448;
constexpr std::uint64_t sections = 456;
} // namespace offset

struct Section {
    std::uint32_t kind;
    std::array<char, 20> name_and_padding;
    std::uint64_t offset;
    std::uint64_t size;
};
static_assert(sizeof(Section) == 40);

constexpr std::uint32_t partition_metadata = 20;
constexpr std::array<std::uint32_t, 3> flash_kinds{12, 13, 24}; // MCS, BMC and FLASH
constexpr std::uint16_t first_emulation_mode = 4;
constexpr std::uint32_t most_sections = 4096;
constexpr std::uint64_t largest_metadata = 4U << 20U;

/// Where the header has no interface id, a device tree names the one that the image expects.
std::string interface_in(const Bytes& metadata) {
    if (metadata.size() > largest_metadata)
        throw Error("its partition metadata is longer than the limit of {} bytes",
                    largest_metadata);
    const std::string tree = metadata.text(0, metadata.size());
    if (tree.size() < sizeof(fdt_header) || fdt_check_full(tree.data(), tree.size()) != 0)
        throw Error("its partition metadata is damaged; build it again");
    const int interfaces = fdt_path_offset(tree.data(), "/interfaces");
    const int first = interfaces < 0 ? interfaces : fdt_first_subnode(tree.data(), interfaces);
    const char* id =
        first < 0 ? nullptr : fdt_stringlist_get(tree.data(), first, "interface_uuid", 0, nullptr);
    return id != nullptr ? normal_id(id) : "";
}

std::string id_at(const Bytes& file, std::uint64_t place) {
    const std::string id = hex(file.text(place, 16));
    return id == std::string(32, '0') ? "" : id;
}

} // namespace

Image read_xclbin(const Bytes& file) {
    const Bytes content = file.part(0, file.at<std::uint64_t>(offset::length));
    const std::string platform = content.text(offset::platform, 64);
    Image image{.format = Format::xclbin,
                .target = {Vendor::amd,
                           {id_at(content, offset::interface_id),
                            printable(platform.substr(0, platform.find('\0')))}},
                .id = id_at(content, offset::id),
                .is_signed = content.at<std::int32_t>(offset::signature_length) > 0};
    Shell& shell = image.target.shell;

    const auto count = content.at<std::uint32_t>(offset::section_count);
    if (count > most_sections)
        throw Error("its {} sections are more than the limit of {}", count, most_sections);
    for (std::uint64_t index = 0; index < count; ++index) {
        const auto section = content.at<Section>(offset::sections + index * sizeof(Section));
        const Bytes body = content.part(section.offset, section.size);
        if (section.kind == partition_metadata && shell.interface_id.empty() &&
            std::ranges::count(image.sections, partition_metadata) == 0)
            shell.interface_id = interface_in(body);
        image.sections.push_back(section.kind);
    }

    if (std::ranges::find_first_of(image.sections, flash_kinds) != image.sections.end())
        image.objection = flash_objection;
    else if (content.at<std::uint16_t>(offset::mode) >= first_emulation_mode)
        image.objection = "it was built for emulation: build it with --target hw";
    else if (shell == Shell{} || image.id.empty() || image.id == std::string(32, 'f'))
        image.objection =
            "it names no platform, or has no usable uuid: link it for the card's platform";
    return image;
}

} // namespace mortise::fpga
