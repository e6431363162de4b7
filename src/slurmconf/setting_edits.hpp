// What a line of Slurm's configuration lacks.
#pragma once

#include "slurmconf/conf_file.hpp"

namespace mortise::slurmconf {

struct Change {
    std::string key; ///< as it is to be spelled
    std::string value;
    std::string reason;    ///< "blocks", "budgets"
    bool adds = false;     ///< to a list, as opposed to replacing a value
    std::string inherited; ///< the list to add to, if the line itself has none

    [[nodiscard]] std::string whole_value(const std::string& own) const;
    bool operator==(const Change&) const = default;
};

using Changes = std::vector<Change>;

/// What stands between the items of that key's list.
const char* separator_of(std::string_view key);

ConfLine changed(ConfLine line, const Changes& changes);

/// Gathers the changes that bring a line to what is wanted of it, and none where it is there
/// already.
class SettingEdits {
public:
    explicit SettingEdits(const ConfLine& line) : line_(&line) {}

    void set(const std::string& key, const std::string& value, const std::string& reason);
    /// `usual` is the list that Slurm takes if the key is absent.
    void add(const std::string& key, const std::vector<std::string>& items,
             const std::string& reason, const std::string& usual = "");

    /// The name of the two that the line uses, or else the first.
    [[nodiscard]] std::string either(const std::string& key, const std::string& other) const;
    [[nodiscard]] const Changes& changes() const { return changes_; }

private:
    const ConfLine* line_;
    Changes changes_;
};

} // namespace mortise::slurmconf
