// What a site needs of gres.conf: each device's cores, and its cards.
#pragma once

#include "adopt/draft.hpp"
#include "adopt/findings.hpp"
#include "adopt/needs.hpp"

namespace mortise::adopt {

/// `found` is the cluster as its own files describe it, which `compare` has found to be like the
/// site.
void render_devices(const Needs& needs, const Site& found, const std::filesystem::path& gres_conf,
                    Draft& draft, Findings& findings);

} // namespace mortise::adopt
