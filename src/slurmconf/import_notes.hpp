// What an import could not express, and what it had to guess.
#pragma once

#include "slurmconf/conf_file.hpp"

#include <set>

namespace mortise::slurmconf {

class ImportNotes {
public:
    /// The site file has no word for it.
    void leave_out(const Place& place, std::string what);
    /// Leaves out the settings of a line whose keys are not among `expressed`.
    void leave_out_others(const ConfLine& line, std::string_view expressed);
    /// The site file says something that an administrator must check.
    void warn(const Place& place, std::string what);

    /// "FILE:LINE: what", in the order of the files.
    [[nodiscard]] std::vector<std::string> left_out() const;
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    std::map<Place, std::set<std::string>> left_out_;
    std::set<std::pair<Place, std::string>> warnings_;
};

} // namespace mortise::slurmconf
