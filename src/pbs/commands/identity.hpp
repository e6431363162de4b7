// The user who runs the command.
#pragma once

#include "pbs/core/attributes.hpp"

namespace mortise::pbs::commands {

/// $HOME if that is the user's own, which it need not be under sudo.
std::string home_folder();

/// /bin/sh for an account that may not log in.
std::string login_shell();

/// Throws if -u or group_list asks for another user or group than the present one.
void check_identity(const pbs::Attributes& attributes);

} // namespace mortise::pbs::commands
