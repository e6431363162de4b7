// A site as Slurm's configuration.
#pragma once

#include "site/site.hpp"

#include <filesystem>
#include <functional>

namespace mortise::slurm {

/// Plugins and commands find the site file under this name, beside slurm.conf.
inline constexpr std::string_view site_file_name = "mortise.toml";

/// More settings for one node's line, such as its address.
using NodeSettings = std::function<std::string(const std::string& node)>;

/// A node's hardware, with the device files that it really has.
using NodeHardware = std::function<Hardware(const std::string& node)>;

/// A node with cards has this feature, which lets a job prefer that one node. Unlike a feature for
/// each loaded image, it cannot vanish under a waiting job.
inline std::string feature_of_node(const std::string& node) {
    return "mortise_" + node;
}

/// The lines of slurm.conf for scheduling, plugins, nodes and queues.
std::string render_scheduling(const Site& site, const NodeSettings& node_settings);

std::string render_gres(const Site& site, const NodeHardware& hardware_of);

std::string render_plugstack(const Site& site, const std::filesystem::path& plugin_folder,
                             const std::filesystem::path& site_file);

/// A cgroup.conf under which Slurm leaves the machine's cgroups alone.
std::string render_without_cgroups();

/// Where the Slurm that Mortise was built for keeps its own plugins and its daemons.
std::filesystem::path stock_plugin_folder();
std::filesystem::path daemon_folder();

} // namespace mortise::slurm
