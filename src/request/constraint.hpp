#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace mortise {

/// A --constraint expression, read only far enough to know which nodes a job could get.
/// Slurm has the last word, so it alone complains about bad syntax.
class Constraint {
public:
    /// Features outside `known` are not the site file's to judge, and match every node.
    Constraint(std::string_view text, const std::set<std::string>& known);

    [[nodiscard]] bool allows(const std::vector<std::string>& properties) const;

    /// Whether a counted term ("fast*2") needs nodes like this one among the job's.
    [[nodiscard]] bool insists_on(const std::vector<std::string>& properties) const;

private:
    struct Token {
        char symbol = 0;     ///< one of "&|()", or zero for a feature
        std::string feature; ///< empty if unknown
    };
    std::vector<Token> tokens_;
    bool has_counts_ = false;
};

} // namespace mortise
