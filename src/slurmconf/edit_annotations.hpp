// Changes to the text of a site's own files. Each says in a comment what it changed, so that it can
// be taken back even after the administrator has changed other parts of its line.
#pragma once

#include "slurmconf/setting_edits.hpp"

namespace mortise::slurmconf {

/// `statement` is one line and those that continue it. Empty if it has an escape, or a line that
/// ends inside a word.
std::optional<Texts> with_changes(const Texts& statement, const Changes& changes,
                                  const Place& place);

std::string added_line(const std::string& text);
std::string disabled_line(const std::string& text);

/// The lines as they are to be, with nothing that says how they came about.
Texts without_marks(const Texts& texts);

/// The lines as they were. One that was added is empty, so that the others keep their numbers.
std::vector<std::optional<std::string>> without_annotations(const Texts& texts,
                                                            const std::string& file);

} // namespace mortise::slurmconf
