// How a cluster and its partitions share their nodes, and among whom.
#pragma once

#include "slurmconf/conf_file.hpp"

namespace mortise::slurmconf {

/// The plugins that SelectType can name.
enum class Selector { linear, cons_res, cons_tres };

Selector selector_of(const ConfLine& settings, bool shares_nodes_by_default);

bool is_yes(std::string_view text);

/// `partition` comes with its defaults, here and below.
bool gives_whole_nodes(const ConfLine& partition);

/// Whether ordinary users can start no job in it.
bool is_for_maintenance(const ConfLine& partition);

} // namespace mortise::slurmconf
