// What a private cluster takes from a real one, so that it schedules alike.
#pragma once

#include "site/site.hpp"
#include "slurmconf/conf_file.hpp"

#include <set>

namespace mortise::slurmconf {

enum class Extent { few_nodes, all_nodes };

struct Rehearsal {
    Site site;
    /// Lines of slurm.conf with only settings that the table allows. Those of nodes and of the
    /// site's partitions lack what the site says.
    std::string settings;
    std::set<std::string> left_out; ///< the names of the others
};

/// `found` is what `lines` import as, and `release` the private cluster's, such as 2205.
Rehearsal rehearsal_of(Site site, const Site& found, const std::vector<ConfLine>& lines,
                       unsigned release, Extent extent = Extent::few_nodes);

} // namespace mortise::slurmconf
