#include "fpga/image/formats.hpp"

namespace mortise::fpga {
namespace {

/// The one with the longest extension that fits; null if there is none.
const CardKind* kind_for(std::string_view name, const std::vector<CardKind>& kinds) {
    const CardKind* found = nullptr;
    for (const CardKind& kind : kinds)
        if (lower_case(name).ends_with(kind.extension) &&
            (found == nullptr || kind.extension.size() > found->extension.size()))
            found = &kind;
    return found;
}

Image read_known(const Bytes& file) {
    if (file.starts_with(gbs_magic))
        return read_gbs(file.text(0, std::min<std::uint64_t>(file.size(), gbs_head_size)),
                        file.size());
    if (file.starts_with(elf_magic))
        return read_aocx(file);
    if (file.starts_with(xclbin_magic))
        return read_xclbin(file);
    if (file.starts_with(signature_magic))
        throw Error("{}", flash_objection);
    throw Error(
        "it is not a .gbs, .aocx, .xclbin or .fpga file, or is cut short within its first bytes");
}

Image read_declared(const Bytes& file, const CardKind& kind) {
    Image image{.format = Format::declared,
                .extension = kind.extension,
                .target = {Vendor::other, {.platform = kind.name}}};
    if (file.size() == 0)
        throw Error("it is empty");
    if (!kind.loads_by_id())
        return image;
    // Root's command gets this as an argument.
    constexpr std::uint64_t longest = 256;
    image.id = checked_word(trim(file.text(0, std::min(file.size(), longest))));
    if (image.id.starts_with('-') || file.size() > longest)
        throw Error("it must hold the id of a design for {}, and nothing else", kind.name);
    return image;
}

} // namespace

Image read_image(const Bytes& file, std::string_view name, const std::vector<CardKind>& kinds) {
    const CardKind* kind = kind_for(name, kinds);
    if (kind != nullptr && std::ranges::count(extensions, kind->extension) == 0)
        return read_declared(file, *kind);
    try {
        Image image = read_known(file);
        image.extension = extensions.at(static_cast<std::size_t>(image.format));
        return image;
    } catch (const Error&) {
        if (kind == nullptr)
            throw;
        return read_declared(file, *kind); // such as an .aocx for a card without OPAE
    }
}

Image read_loadable_image(const Bytes& file, std::string_view name,
                          const std::vector<CardKind>& kinds) {
    Image image = read_image(file, name, kinds);
    if (!image.objection.empty())
        throw Error("{}", image.objection);
    return image;
}

bool has_image_extension(std::string_view name, const std::vector<CardKind>& kinds) {
    return kind_for(name, kinds) != nullptr ||
           std::ranges::any_of(extensions, [&](std::string_view extension) {
               return lower_case(name).ends_with(extension);
           });
}

} // namespace mortise::fpga
