// Reports that both a command and the page give.
#pragma once

#include "cli/daemon_client.hpp"
#include "cli/json.hpp"

namespace mortise::cli {

Json balances_as_json(const std::vector<budget::BalanceLine>& lines);

std::size_t position_of_column(const ledger::Report& report, std::string_view name);
/// With each line's unit, and with its use in money if any pool has a price.
ledger::Report fetch_statement(const DaemonClient& daemon, const ledger::Selection& selection);
std::string statement_as_csv(const ledger::Report& report);
Json statement_as_json(const ledger::Report& report);

} // namespace mortise::cli
