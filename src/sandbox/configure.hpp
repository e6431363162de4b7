// Fills a state directory with what the daemons need.
#pragma once

#include "sandbox/blueprint.hpp"
#include "sandbox/sockets.hpp"

namespace mortise::sandbox {

/// Counted from a cluster's first port, which is the controller's. The nodes' follow that in order.
enum PortOffset : std::uint16_t { accounting_port = Ports::count - 2, daemon_port };

std::string owner_name();

Ports configure(const StateDirectory& directory, const Blueprint& blueprint);

} // namespace mortise::sandbox
