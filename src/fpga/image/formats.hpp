// The reader of each image format.
#pragma once

#include "fpga/image/image.hpp"

namespace mortise::fpga {

inline constexpr std::string_view gbs_magic{"XeonFPGA\xb7GBSv001"};
inline constexpr std::string_view xclbin_magic{"xclbin2\0", 8};
inline constexpr std::string_view elf_magic{"\177ELF"};
/// Starts the authentication block of anything that PACSign has signed.
inline constexpr std::string_view signature_magic{"\x19\xfd\xea\xb6"};

inline constexpr const char* flash_objection =
    "it is a flash or key update, which is never loaded for a job";

/// A .gbs is judged by this much of its start.
inline constexpr std::size_t gbs_head_size = 1U << 20U;

Image read_gbs(std::string_view head, std::uint64_t size);
Image read_aocx(const Bytes& file);
Image read_xclbin(const Bytes& file);

/// Passes on the .gbs inside an .aocx or an executable, piece by piece.
void unpack_aocx(const Bytes& file, const std::function<void(std::string_view)>& consume);

} // namespace mortise::fpga
