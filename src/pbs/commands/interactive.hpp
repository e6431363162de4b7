// The part of qsub that stays with its job.
#pragma once

#include "pbs/commands/context.hpp"

namespace mortise::pbs::commands {

/// For -I: opens a shell in the job when it starts, and ends the job with the shell.
int interact(const Context& context, const pbs::JobId& id);

/// For -W block=true: the job's exit status, as a shell would report it.
int await_end(const pbs::JobId& id);

} // namespace mortise::pbs::commands
