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

/// The device file of a node's GPU, given its position in the site file.
using GpuFile = std::function<std::string(const std::string& node, std::size_t position)>;

/// The lines of slurm.conf for scheduling, plugins, nodes and queues.
std::string render_scheduling(const Site& site, const NodeSettings& node_settings);

std::string render_gres(const Site& site, const GpuFile& gpu_file);

std::string render_plugstack(const std::filesystem::path& plugin_folder,
                             const std::filesystem::path& site_file);

/// A cgroup.conf under which Slurm leaves the machine's cgroups alone.
std::string render_without_cgroups();

/// Where the Slurm that Mortise was built for keeps its own plugins and its daemons.
std::filesystem::path stock_plugin_folder();
std::filesystem::path daemon_folder();

} // namespace mortise::slurm
