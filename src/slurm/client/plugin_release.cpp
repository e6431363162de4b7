#include "slurm/client/plugin_release.hpp"

#include "fpga/image/bytes.hpp"
#include "slurm/compat/release.hpp"
#include "util/error.hpp"

#include <gelf.h>

namespace mortise::slurm {
namespace {

/// The value of a symbol, from the content of its section. Empty if the file lacks that.
std::optional<std::uint32_t> number_at(Elf* elf, const GElf_Sym& symbol) {
    Elf_Scn* section = elf_getscn(elf, symbol.st_shndx);
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr)
        return std::nullopt;
    const Elf_Data* data = elf_getdata_rawchunk(
        elf, static_cast<std::int64_t>(header.sh_offset + symbol.st_value - header.sh_addr),
        sizeof(std::uint32_t), ELF_T_WORD);
    if (data == nullptr)
        return std::nullopt;
    return *static_cast<const std::uint32_t*>(data->d_buf);
}

std::uint32_t version_in(const Descriptor& file) {
    elf_version(EV_CURRENT);
    // Not mapped, so that a file which shrinks cannot end the program.
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(
        elf_begin(file.number(), ELF_C_READ, nullptr), elf_end);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header{};
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data* symbols = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index)
            if (const char* name = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
                name != nullptr && name == std::string_view("plugin_version"))
                if (const auto version = number_at(elf.get(), symbol))
                    return *version;
    }
    throw Error("it is no Slurm plugin");
}

} // namespace

std::string release_of_plugin(const std::filesystem::path& file) {
    const std::uint32_t version = version_in(fpga::open_for_reading(file));
    return fmt::format("{}.{:02}.{}", SLURM_VERSION_MAJOR(version), SLURM_VERSION_MINOR(version),
                       SLURM_VERSION_MICRO(version));
}

} // namespace mortise::slurm
