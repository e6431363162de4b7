// A site as the whole of Slurm's configuration, for a cluster that has none of its own.
#pragma once

#include "sandbox/configure.hpp"
#include "slurmconf/required_settings.hpp"

namespace mortise::sandbox {

/// More settings for one node's line, such as its address.
using NodeSettings = std::function<std::string(const std::string& node)>;

/// A node's hardware, with the device files that it really has.
using NodeHardware = std::function<Hardware(const std::string& node)>;

/// The lines of slurm.conf for scheduling, plugins, nodes and queues. `site` is the blueprint's as
/// it is deployed. A real cluster's settings take the place of the private cluster's own choices.
std::string render_scheduling(const Site& site, const Blueprint& blueprint,
                              const NodeSettings& node_settings);

std::string render_gres(const Site& site, const NodeHardware& hardware_of);

std::string render_plugstack(const Site& site, const std::filesystem::path& plugin_folder);

} // namespace mortise::sandbox
