// What a dry run writes into slurmctld's log, and the sum of it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mortise {

/// `decision` follows "would". Without the name of a `job`, it is about an update.
std::string dry_run_line(const std::optional<std::string>& job, std::uint32_t user,
                         std::string_view decision);

class DryRunSum {
public:
    /// Decisions that are alike. Refusals and remarks on budgets may differ in their numbers.
    struct Row {
        std::string decision; ///< the first
        bool is_refusal = false;
        std::uint64_t count = 0;
        std::set<std::uint64_t> users;
    };

    /// Passes over a line that is not from a dry run.
    void add(std::string_view log_line);
    /// Refusals first, and then the commonest.
    [[nodiscard]] std::vector<Row> rows() const;

private:
    std::map<std::string, Row> rows_;
};

} // namespace mortise
