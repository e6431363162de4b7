#include "fpga/image/formats.hpp"

namespace mortise::fpga {

std::string extension_of(Format format) {
    constexpr std::array extensions{".gbs", ".aocx", ".xclbin"};
    return extensions.at(static_cast<std::size_t>(format));
}

Image read_image(const Bytes& file) {
    if (file.starts_with(gbs_magic))
        return read_gbs(file.text(0, std::min<std::uint64_t>(file.size(), gbs_head_size)),
                        file.size());
    if (file.starts_with(elf_magic))
        return read_aocx(file);
    if (file.starts_with(xclbin_magic))
        return read_xclbin(file);
    if (file.starts_with(signature_magic))
        throw Error("{}", flash_objection);
    throw Error("it is not a .gbs, .aocx or .xclbin file, or is cut short within its first bytes");
}

Image read_loadable_image(const Bytes& file) {
    Image image = read_image(file);
    if (!image.objection.empty())
        throw Error("{}", image.objection);
    return image;
}

} // namespace mortise::fpga
