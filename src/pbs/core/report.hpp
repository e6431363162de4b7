// The attributes of one job, queue, server or node, and their layouts as text and as XML.
#pragma once

#include <ctime>
#include <string>
#include <vector>

namespace mortise::pbs {

struct Report {
    struct Entry {
        std::string name;
        std::string value;
        std::time_t date = 0; ///< in place of the value
    };

    std::string subject;
    std::vector<Entry> entries;

    /// Both skip what is empty.
    void add(std::string name, std::string value);
    void add_date(std::string name, std::time_t date);
};

/// Printable, and a date as ctime has it.
std::string text_of(const Report::Entry& entry);

/// As `qstat -f`, under "LABEL: SUBJECT".
std::string format_full(std::string_view label, const Report& report, bool wraps);

/// As pbsnodes.
std::string format_node(const Report& report);

/// One element on one line, with dotted names nested. The subject is its first child.
std::string format_xml(const char* element, const char* subject_element, const Report& report);

} // namespace mortise::pbs
