// Which cluster a command is about.
#pragma once

#include "slurm/client/controller.hpp"
#include "status/cluster_state.hpp"

#include <memory>

namespace mortise::cli {

/// The slurm.conf of SLURM_CONF, of the cluster that `mortise up` started, or of this host. Empty
/// if it must be fetched from SLURM_CONF_SERVER.
std::filesystem::path find_slurm_conf();

/// The given one, or else that one. Throws if that would have to be fetched.
std::filesystem::path local_slurm_conf(const std::filesystem::path& given);

/// It lasts until the program ends.
const slurm::Controller& controller();

/// The file that holds the site in force.
std::filesystem::path find_site_file();

/// As it is now.
std::shared_ptr<const status::ClusterState> look_at_cluster();

/// A site file as an administrator writes it, which may name topologies. If it holds only policy,
/// its nodes and queues are those of `slurm_conf`, without which it is refused.
Site read_written_site(const std::filesystem::path& file,
                       const std::filesystem::path& slurm_conf = {});

} // namespace mortise::cli
