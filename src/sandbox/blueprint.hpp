// What a private cluster is to be.
#pragma once

#include "sandbox/state_directory.hpp"
#include "site/site.hpp"

namespace mortise::sandbox {

/// Each node is a slurmd, with a port of its own.
inline constexpr std::size_t most_nodes = 256;

struct Blueprint {
    Site site;
    bool emulated = true; ///< false if the site is this machine, with its real devices
    std::optional<std::string> site_text; ///< of the file that the site was read from
    std::optional<std::string> rehearsed; ///< the settings of a slurmconf::Rehearsal
    bool is_replay = false; ///< its jobs launch nothing, and its controller has a clock that jumps
    bool is_stock = false;  ///< slurmctld loads none of Mortise's policies
};

void record_blueprint(const StateDirectory& directory, const Blueprint& blueprint);
/// What the directory last ran. Empty if that was this machine, or nothing.
std::optional<Blueprint> last_blueprint(const StateDirectory& directory);

/// This machine as a one-node site.
Blueprint this_machine();

/// Throws if the site cannot run as a private cluster here.
void check_blueprint(const Blueprint& blueprint);

} // namespace mortise::sandbox
