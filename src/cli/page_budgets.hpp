// What the page's Budgets view draws. web/front/api.ts has the same types.
#pragma once

#include "cli/daemon_client.hpp"
#include "cli/json.hpp"

namespace mortise::cli {

Json overview_as_json(const DaemonClient& daemon, const std::string& project);

} // namespace mortise::cli
