// Intel's .aocx: an ELF file that holds another, which holds a gzipped .gbs. A oneAPI
// executable is one more ELF file around that.
#include "fpga/image/formats.hpp"
#include "util/units.hpp"

#define ZLIB_CONST
#include <elf.h>
#include <zlib.h>

#include <memory>

namespace mortise::fpga {
namespace {

template <typename Header, typename Section>
std::optional<Bytes> find_section(const Bytes& elf, std::string_view start) {
    const auto header = elf.at<Header>(0);
    const Bytes table = elf.part(header.e_shoff, std::uint64_t{header.e_shnum} * sizeof(Section));
    const auto content = [&](const Section& section) {
        return elf.part(section.sh_offset, section.sh_size);
    };
    for (std::uint64_t offset = 0; offset < table.size(); offset += sizeof(Section)) {
        const Bytes names = content(table.at<Section>(header.e_shstrndx * sizeof(Section)));
        const auto section = table.at<Section>(offset);
        if (section.sh_name + start.size() <= names.size() &&
            names.text(section.sh_name, start.size()) == start)
            return content(section);
    }
    return std::nullopt;
}

/// The first whose name has that start.
std::optional<Bytes> find_section(const Bytes& elf, std::string_view start) {
    if (!elf.starts_with(elf_magic))
        throw Error("its FPGA section is damaged, or was not built for hardware; build it again");
    return elf.at<char>(EI_CLASS) == ELFCLASS64 ? find_section<Elf64_Ehdr, Elf64_Shdr>(elf, start)
                                                : find_section<Elf32_Ehdr, Elf32_Shdr>(elf, start);
}

Bytes section_of(const Bytes& elf, const std::string& name) {
    const auto section = find_section(elf, name + '\0');
    if (!section)
        throw Error("it has no section {}, so it was not built for an OPAE card", name);
    return *section;
}

/// The second is that of an image which was compiled before, and linked in.
std::optional<Bytes> aocx_in_executable(const Bytes& file) {
    for (const char* target : {"spir64_fpga", "fpga_aocx"})
        if (auto aocx = find_section(file, fmt::format("__CLANG_OFFLOAD_BUNDLE__sycl-{}", target)))
            return aocx;
    return std::nullopt;
}

} // namespace

void unpack_aocx(const Bytes& file, const std::function<void(std::string_view)>& consume) {
    const Bytes packed = section_of(
        section_of(aocx_in_executable(file).value_or(file), ".acl.fpga.bin"), ".acl.gbs.gz");
    z_stream stream{};
    constexpr int gzip_only = MAX_WBITS + 16;
    if (inflateInit2(&stream, gzip_only) != Z_OK)
        throw Error("zlib could not start");
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);

    std::string piece(1U << 20U, '\0');
    int status = Z_OK;
    packed.stream([&](std::string_view input) {
        stream.next_in = reinterpret_cast<const Bytef*>(input.data());
        stream.avail_in = static_cast<uInt>(input.size());
        for (bool more = status != Z_STREAM_END; more;) {
            stream.next_out = reinterpret_cast<Bytef*>(piece.data());
            stream.avail_out = static_cast<uInt>(piece.size());
            status = inflate(&stream, Z_NO_FLUSH);
            if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
                throw Error("the bitstream inside it is damaged; copy it again");
            if (stream.total_out > largest_image)
                throw Error("the bitstream inside it inflates past the limit of {}",
                            format_size(largest_image >> 20U));
            consume({piece.data(), piece.size() - stream.avail_out});
            more = status == Z_OK && stream.avail_out == 0;
        }
    });
    if (status != Z_STREAM_END)
        throw Error("the bitstream inside it is cut short; copy it again");
}

Image read_aocx(const Bytes& file) {
    std::string head;
    std::uint64_t size = 0;
    unpack_aocx(file, [&](std::string_view piece) {
        head += piece.substr(0, gbs_head_size - head.size());
        size += piece.size();
        if (head.size() >= gbs_magic.size() && !head.starts_with(gbs_magic))
            throw Error("the bitstream inside it is not a .gbs");
    });
    Image image = read_gbs(head, size);
    image.format = aocx_in_executable(file) ? Format::executable : Format::aocx;
    return image;
}

} // namespace mortise::fpga
