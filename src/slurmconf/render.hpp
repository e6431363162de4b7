// What to add to a cluster's configuration for a site, and how to take it out again.
#pragma once

#include "slurmconf/disruption.hpp"
#include "slurmconf/file_set.hpp"
#include "slurmconf/findings.hpp"
#include "slurmconf/import.hpp"
#include "slurmconf/required_settings.hpp"

namespace mortise::slurmconf {

inline constexpr const char* health_script_name = "mortise-health";

struct Places {
    std::filesystem::path slurm_conf;    ///< absolute
    std::filesystem::path plugin_folder; ///< Mortise's
    bool is_default_conf = false;        ///< Slurm finds it without SLURM_CONF
    /// Where the files will be in force. It differs from `slurm_conf` if that is only a draft.
    std::filesystem::path deployed_conf = slurm_conf;
    bool is_plain = false; ///< no file gets a mark, and mortise.conf no setting
};

/// Whole values, by key.
using Wanted = std::vector<std::pair<std::string, std::string>>;

struct Rendering {
    Findings findings;               ///< with a fault among them, there is nothing else
    std::string mortise_conf;        ///< mortise.conf
    std::string health_script;       ///< empty if none is needed
    std::vector<Revision> revisions; ///< of the site's own files
    std::vector<std::string> notes;  ///< on putting it in force
    Wanted of_cluster;
    std::vector<std::pair<std::string, Wanted>> of_nodes; ///< by ranges of names
    std::vector<std::pair<std::string, Wanted>> of_queues;
    Disruption disruption;
};

/// The site as mortise.conf carries it, where a place cannot be relative to the file.
Site deployed(Site site, const std::filesystem::path& slurm_conf);

/// A cluster as its own files describe it, without what render has added to them.
struct OwnCluster {
    std::vector<ConfLine> lines; ///< of slurm.conf
    Import imported;
};

OwnCluster read_own_cluster(const std::filesystem::path& slurm_conf, const Release& release);

Rendering render(const Site& site, const Release& release, const Places& places);
Rendering render_removal(const Release& release, const std::filesystem::path& slurm_conf);

} // namespace mortise::slurmconf
