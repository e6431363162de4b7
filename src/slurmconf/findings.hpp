// What is wrong with a cluster, each with its remedy.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace mortise::slurmconf {

enum class Severity { fault, warning };

struct Finding {
    Severity severity = Severity::fault;
    std::string what;
    std::string remedy;

    auto operator<=>(const Finding&) const = default;
};

class Findings {
public:
    void add(const Finding& finding);
    /// The nodes of which the same is found share one finding, which begins with their names.
    void add(const std::string& node, const Finding& finding);

    /// Faults first.
    [[nodiscard]] std::vector<Finding> all() const;
    [[nodiscard]] bool has_fault() const;

private:
    std::map<Finding, std::vector<std::string>> nodes_;
};

} // namespace mortise::slurmconf
