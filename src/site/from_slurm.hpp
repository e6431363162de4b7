// For a site file that holds only policy: how its tables lie over what Slurm has.
#pragma once

#include "site/section.hpp"
#include "site/site_file.hpp"

#include <deque>

namespace mortise {

/// Takes those of `names` that are there out of `groups`, and returns them in groups of their own.
std::vector<NodeGroup> take_nodes(std::vector<NodeGroup>& groups,
                                  const std::vector<std::string>& names);

/// A table for each queue of the site, in Slurm's order. One that the file lacks has only a name.
class QueueTables {
public:
    QueueTables(const std::vector<Section>& written, const SlurmsSite& slurms);
    QueueTables(const QueueTables&) = delete;
    QueueTables& operator=(const QueueTables&) = delete;

    [[nodiscard]] const std::vector<Section>& all() const { return all_; }

private:
    std::deque<toml::table> made_; ///< into which `all_` points
    std::vector<Section> all_;
};

} // namespace mortise
