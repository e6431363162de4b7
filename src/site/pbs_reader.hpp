// The [pbs] table of a site file.
#pragma once

#include "site/section.hpp"
#include "site/site.hpp"

namespace mortise {

PbsSettings read_pbs_settings(const Field& table);

} // namespace mortise
