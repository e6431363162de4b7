#pragma once

#include <filesystem>

namespace mortise {

/// Throws if anybody but root and this process's user could change what an absolute path leads to.
void require_protected(const std::filesystem::path& file);

} // namespace mortise
