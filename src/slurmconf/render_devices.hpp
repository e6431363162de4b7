// What a site needs of gres.conf: each device's cores, and its cards.
#pragma once

#include "slurmconf/file_set.hpp"
#include "slurmconf/findings.hpp"
#include "slurmconf/required_settings.hpp"

namespace mortise::slurmconf {

/// `found` is the cluster as its own files describe it, which `compare` has found to be like the
/// site.
void render_devices(const RequiredSettings& required, const Site& found,
                    const std::filesystem::path& gres_conf, FileSet& file_set, Findings& findings);

/// Finds the lines by which Slurm would not know a device's socket.
void check_gres_conf(const RequiredSettings& required, const std::vector<ConfLine>& lines,
                     Findings& findings);

/// The site, with the index that Slurm has for each GPU. A group is split where its nodes differ.
Site with_gpu_indices(Site site, const Site& found, const std::vector<ConfLine>& gres_conf);

} // namespace mortise::slurmconf
