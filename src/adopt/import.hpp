// A site, from what an existing cluster says of itself.
#pragma once

#include "adopt/remarks.hpp"
#include "site/site.hpp"

namespace mortise::adopt {

struct Import {
    Site site;
    Remarks remarks;
};

Import import_slurm(const std::vector<ConfLine>& slurm_conf,
                    const std::vector<ConfLine>& gres_conf);

/// From TORQUE's server_priv/nodes.
Import import_torque(const std::filesystem::path& file);

} // namespace mortise::adopt
