// Every setting of slurm.conf, gres.conf and cgroup.conf from Slurm 22.05 to 26.05, and what it
// means to Mortise.
#pragma once

#include "slurmconf/conf_file.hpp"
#include "slurmconf/findings.hpp"

#include <span>

namespace mortise::slurmconf {

/// The kind of line on which a setting stands.
enum class Scope { cluster, node, partition, node_set, down_nodes, front_end, power, gres, cgroup };

/// Of a line of slurm.conf.
Scope scope_of(const ConfLine& line);

enum class Treatment {
    honoured,   ///< plans, prices or render follow it
    no_concern, ///< every promise holds whatever its value
    limited,    ///< some values do not go with some features
};

struct KnownSetting {
    Scope scope;
    std::string_view name;
    Treatment treatment;
    bool is_rehearsed = false; ///< a private cluster may take it from a real one
    unsigned since = 0;        ///< the first release that reads a rehearsed one, such as 2302
};

const std::vector<KnownSetting>& known_settings();
/// Null if no release has it. `key` is in lower case.
const KnownSetting* find_known(Scope scope, std::string_view key);

/// What a site, a queue or a node has of Mortise, as bits.
enum Feature : unsigned { uses_blocks = 1, uses_keep = 2, uses_cards = 4, uses_budgets = 8 };

/// Slurm too looks for a word anywhere in a value, in any letter case.
enum class Match { any_value, with_word, without_word };

struct Limit {
    Scope scope;
    std::string_view key;
    Match match;
    std::string_view word;
    unsigned features;
    const char* reason;
    const char* remedy;
    Severity severity = Severity::fault;
};

/// Those that one value decides. setting_check.cpp has the few that weigh several.
std::span<const Limit> setting_limits();

} // namespace mortise::slurmconf
