// The [fpga] table of a site file.
#pragma once

#include "site/section.hpp"
#include "site/site.hpp"

namespace mortise {

/// Its relative paths start at `folder`.
FpgaSettings read_fpga_settings(const Field& table, const std::filesystem::path& folder);

/// Makes each card whose type is a declared kind one of that kind. Errors are told of `root`.
void assign_card_kinds(const Field& root, Site& site);

} // namespace mortise
