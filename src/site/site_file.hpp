// The site file: TOML to a checked Site, and back.
#pragma once

#include "site/site.hpp"

#include <filesystem>
#include <functional>
#include <set>

namespace mortise {

/// Reads the hwloc file that a `topology` key names. Plugins have none, and so need no hwloc:
/// they read the site as `format_site` wrote it, with every topology spelled out.
using TopologyReader = std::function<Hardware(const std::filesystem::path&)>;

/// The nodes and partitions of Slurm's configuration.
struct SlurmsSite {
    Site site;
    std::set<std::string> for_maintenance; ///< queues that a site has only if its file names them
};

/// Called only for a file that takes its nodes and queues from Slurm. Plugins have none either.
using SlurmReader = std::function<SlurmsSite()>;

Site load_site(const std::filesystem::path& file, const TopologyReader& read_topology = {},
               const SlurmReader& read_slurm = {});

/// `file` names the text in errors, and anchors its relative paths.
Site parse_site(std::string_view text, const std::filesystem::path& file,
                const TopologyReader& read_topology = {}, const SlurmReader& read_slurm = {});

/// Reads no more of the file, which need not have its nodes yet.
std::vector<CardKind> load_card_kinds(const std::filesystem::path& file);

std::string format_group(const NodeGroup& group);
std::string format_site(const Site& site);

} // namespace mortise
