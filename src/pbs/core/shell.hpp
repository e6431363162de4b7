// How a job's script is started from a login shell.
#pragma once

#include "pbs/core/words.hpp"

namespace mortise::pbs {

/// From -S, "path[@host][,path[@host]...]": the one for `host`, else the one for any. May be empty.
std::string shell_for(std::string_view list, std::string_view host);

/// Whether it takes commands as sh or csh do, unlike the python that -S may name too.
bool is_shell(std::string_view program);

/// What the kernel would make of the script's first line; `otherwise` if that names nothing.
Words interpreter_of(std::string_view script, const std::string& otherwise);

/// A line that makes any shell become `command`. Profiles often replace PATH, so the folders
/// `first` and `last` are put around what they leave.
std::string exec_line(const Words& command, std::string_view first, std::string_view last);

} // namespace mortise::pbs
