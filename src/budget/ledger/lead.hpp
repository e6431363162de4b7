// Which of several daemons writes a ledger in MariaDB. The lead is a lock of the very connection
// that writes, so a daemon that has lost the one cannot use the other.
#pragma once

#include "budget/ledger/database.hpp"

namespace mortise::ledger {

/// MariaDB ends a connection that has been silent for this long.
inline constexpr std::chrono::seconds lead_timeout{10};
/// A leader that has had no answer for this long must do nothing.
inline constexpr std::chrono::seconds lead_patience{5};

/// One that `is_due` asks the leader to step down, and goes before all others.
bool take_lead(Database& database, bool is_due);

/// The leader must ask every few seconds. Throws if the lead is lost.
bool is_lead_wanted(const Database& database);

void give_up_lead(Database& database);

} // namespace mortise::ledger
