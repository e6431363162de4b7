// What a site's features need of Slurm's configuration. `render` puts that in files, `check` looks
// for it in the controller, and the private cluster starts with it.
#pragma once

#include "keep/counters.hpp"
#include "slurmconf/setting_edits.hpp"

namespace mortise::slurmconf {

/// Of the Slurm that Mortise was built for.
struct Release {
    SelectQuirks quirks;
    bool shares_nodes_by_default = false;
    bool fetches_included_files = false; ///< on a configless host that has no slurmd
    std::filesystem::path plugin_folder;
    unsigned number = 0; ///< 2205 for 22.05
};

/// Whether SlurmdParameters makes each NUMA node or L3 cache a socket.
bool has_finer_sockets(const ConfLine& settings);

inline bool is_configless(const ConfLine& settings) {
    return mentions(settings, "slurmctldparameters", "enable_configless");
}

/// A dry run has the plugins and counters, so that jobs from before it run on, but none of the
/// settings that would change what a job gets.
class RequiredSettings {
public:
    RequiredSettings(const Site& site, const Release& release);

    [[nodiscard]] Changes of_cluster(const ConfLine& settings) const;
    /// The part of that which a dry run leaves out, and a change of which can cost jobs.
    void want_selection(SettingEdits& edits, const ConfLine& settings) const;
    /// `line` is a node's or partition's, with its defaults.
    [[nodiscard]] Changes of_node(const std::string& node, const ConfLine& line) const;
    [[nodiscard]] Changes of_queue(const ConfLine& line, const ConfLine& settings) const;

    [[nodiscard]] bool has_counters() const { return !keep_counters_.classes().empty(); }
    [[nodiscard]] bool places_jobs() const { return site().places_jobs(); }
    /// Whether the sockets of a node's devices matter.
    [[nodiscard]] bool places_jobs_on(const std::string& node) const;

    /// The files for PluginDir, and those for plugstack.conf.
    [[nodiscard]] std::vector<std::string> plugins() const;
    [[nodiscard]] std::vector<std::string> spank_plugins() const;

    /// Whether slurmd must be told to believe in sockets that the machine lacks.
    [[nodiscard]] bool overrides_sockets(const ConfLine& settings) const;

    [[nodiscard]] const ShapeIndex& index() const { return index_; }
    [[nodiscard]] const Site& site() const { return index_.site(); }
    [[nodiscard]] const Release& release() const { return release_; }

private:
    void want_processors(SettingEdits& edits, const Shape& shape, const ConfLine& line) const;
    void want_gres(SettingEdits& edits, const Shape& shape, const ConfLine& line) const;

    ShapeIndex index_;
    Release release_;
    KeepCounters keep_counters_;
};

} // namespace mortise::slurmconf
