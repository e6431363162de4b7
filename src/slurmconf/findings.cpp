#include "slurmconf/findings.hpp"

#include "util/hostlist.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {

void Findings::add(const Finding& finding) {
    nodes_.try_emplace(finding);
}

void Findings::add(const std::string& node, const Finding& finding) {
    nodes_[finding].push_back(node);
}

std::vector<Finding> Findings::all() const {
    std::vector<Finding> all;
    all.reserve(nodes_.size());
    for (const auto& [finding, nodes] : nodes_)
        all.push_back(
            {finding.severity,
             printable(nodes.empty() ? finding.what : compress_hosts(nodes) + ": " + finding.what),
             printable(finding.remedy)});
    return all;
}

bool Findings::has_fault() const {
    return !nodes_.empty() && nodes_.begin()->first.severity == Severity::fault;
}

} // namespace mortise::slurmconf
