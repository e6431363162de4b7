// Nodes, gathered into the groups of a site file.
#pragma once

#include "site/site.hpp"
#include "slurmconf/import_notes.hpp"

namespace mortise::slurmconf {

/// Those of `names` that a site file can hold as properties.
std::vector<std::string> plain_properties(const std::vector<std::string_view>& names,
                                          const Place& place, ImportNotes& notes);

/// Puts each node in the group of those that are like it.
class Grouping {
public:
    /// Throws if the node has been added before, or is one too many.
    void add(const std::string& node, const Hardware& hardware,
             const std::vector<std::string>& properties, const Place& place);
    [[nodiscard]] const std::vector<NodeGroup>& groups() const { return groups_; }

private:
    std::vector<NodeGroup> groups_;
    std::map<std::string, std::size_t> by_description_;
    std::set<std::string> nodes_;
};

} // namespace mortise::slurmconf
