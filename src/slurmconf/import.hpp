// A site, from what an existing cluster says of itself.
#pragma once

#include "site/site_file.hpp"
#include "slurmconf/import_notes.hpp"

namespace mortise::slurmconf {

struct Import {
    Site site;
    ImportNotes notes;
    std::map<std::string, Place> maintenance; ///< the queues that are for it, and over all nodes
};

/// As queues of a site, they would tie every node to the same share and keep.
Import without_maintenance(Import whole);

/// For a site file that holds only policy.
SlurmsSite as_slurms_site(const Import& whole);

/// `shares_nodes_by_default` is the release's, for a cluster that sets no SelectType.
Import import_slurm(const std::vector<ConfLine>& slurm_conf, const std::vector<ConfLine>& gres_conf,
                    bool shares_nodes_by_default = true);

/// From TORQUE's server_priv/nodes.
Import import_torque(const std::filesystem::path& file);

} // namespace mortise::slurmconf
