// Slurm's tree of accounts, as it has been on each day. An account that moves leaves its past use
// with those who paid for it.
#pragma once

#include "budget/ledger/calendar.hpp"

#include <map>
#include <set>
#include <vector>

namespace mortise::ledger {

/// By account. The top one has an empty parent.
using Parents = std::map<std::string, std::string>;

class Tree {
public:
    /// In order of days. An account's first parent holds for the days before too.
    void add(const std::string& project, Day since, const std::string& parent);

    /// Null if the account is unknown.
    [[nodiscard]] const std::string* parent(const std::string& project,
                                            Day day = Period::never_last) const;
    /// The nearest first.
    [[nodiscard]] std::vector<std::string> above(const std::string& project,
                                                 Day day = Period::never_last) const;
    /// The account, and all that are now below it.
    [[nodiscard]] std::set<std::string> family(const std::string& project) const;
    [[nodiscard]] bool has_children(const std::string& project) const;

private:
    std::map<std::string, std::vector<std::pair<Day, std::string>>> parents_;
    std::map<std::string, std::set<std::string>> children_;
};

} // namespace mortise::ledger
