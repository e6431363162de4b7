// Files that people write.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace mortise {

/// The whole of a file. Throws if it is unreadable or longer than `most_bytes`.
std::string read_file(const std::filesystem::path& file, std::size_t most_bytes = SIZE_MAX);

/// Throws if `content` has a NUL, as a file in UTF-16 does.
void refuse_binary(std::string_view content, const std::filesystem::path& file);

} // namespace mortise
