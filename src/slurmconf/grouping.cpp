#include "slurmconf/grouping.hpp"

#include "site/site_file.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {

std::vector<std::string> plain_properties(const std::vector<std::string_view>& names,
                                          const Place& place, ImportNotes& notes) {
    std::vector<std::string> properties;
    for (const std::string_view name : names)
        try {
            properties.push_back(checked_word(name));
        } catch (const Error&) {
            notes.leave_out(place, "the property " + quote(name));
        }
    return properties;
}

void Grouping::add(const std::string& node, const Hardware& hardware,
                   const std::vector<std::string>& properties, const Place& place) {
    if (!nodes_.insert(node).second)
        throw Error("{}: node {} is declared twice: keep one", place.text(), node);
    if (nodes_.size() > most_hosts)
        throw Error("{}: there are more nodes than the limit of {}", place.text(), most_hosts);
    const NodeGroup like{{}, hardware, properties};
    const auto [known, is_new] = by_description_.emplace(format_group(like), groups_.size());
    if (is_new)
        groups_.push_back(like);
    groups_[known->second].names.push_back(node);
}

} // namespace mortise::slurmconf
