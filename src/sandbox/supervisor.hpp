// The process that owns a private cluster's daemons, and adopts whatever they leave behind.
#pragma once

#include "sandbox/configure.hpp"

namespace mortise::sandbox {

/// What a client and the supervisor say on the control socket: one message each.
namespace message {
/// Start whatever is not running.
inline constexpr std::string_view up = "up";
/// The same, and stop the cluster and remove its directory when this connection closes.
inline constexpr std::string_view lease = "lease";
/// Stop the cluster. The connection closes when that is done.
inline constexpr std::string_view down = "down";
/// The answer to `up` and `lease`. Any other is an error for a person.
inline constexpr std::string_view ready = "ready";
} // namespace message

/// Forks a supervisor, which keeps the directory's `lock` and waits for its first message.
void start_supervisor(const StateDirectory& directory, const Blueprint& blueprint, Descriptor lock);

} // namespace mortise::sandbox
