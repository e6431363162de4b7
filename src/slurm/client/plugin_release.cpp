#include "slurm/client/plugin_release.hpp"

#include "fpga/image/bytes.hpp"
#include "slurm/compat/release.hpp"
#include "util/error.hpp"

#include <link.h>

namespace mortise::slurm {
namespace {

using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);

std::uint32_t version_in(const fpga::Bytes& elf) {
    constexpr std::string_view wanted("plugin_version", sizeof "plugin_version");
    const auto header = elf.at<ElfW(Ehdr)>(0);
    const auto section = [&](std::size_t number) {
        return elf.at<Section>(header.e_shoff + number * sizeof(Section));
    };
    for (std::size_t number = 0; elf.starts_with(ELFMAG) && number < header.e_shnum; ++number) {
        const Section symbols = section(number);
        for (std::size_t at = 0; symbols.sh_type == SHT_DYNSYM && at < symbols.sh_size;
             at += sizeof(Symbol)) {
            const auto symbol = elf.at<Symbol>(symbols.sh_offset + at);
            if (elf.text(section(symbols.sh_link).sh_offset + symbol.st_name, wanted.size()) !=
                wanted)
                continue;
            const Section data = section(symbol.st_shndx);
            return elf.at<std::uint32_t>(data.sh_offset + symbol.st_value - data.sh_addr);
        }
    }
    throw Error("it is no Slurm plugin");
}

} // namespace

std::string release_of_plugin(const std::filesystem::path& file) {
    const Descriptor open = fpga::open_for_reading(file);
    const std::uint32_t version = version_in(fpga::Bytes(open));
    return fmt::format("{}.{:02}.{}", SLURM_VERSION_MAJOR(version), SLURM_VERSION_MINOR(version),
                       SLURM_VERSION_MICRO(version));
}

} // namespace mortise::slurm
