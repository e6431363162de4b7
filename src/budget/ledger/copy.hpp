// A whole ledger, from one database to another.
#pragma once

#include "budget/ledger/database.hpp"

namespace mortise::ledger {

/// Copies one state of `from`, which may be in use, and reads every row back. `to` must be empty,
/// and has a ledger only if all is equal. Returns the number of rows.
std::uint64_t copy_ledger(Database& from, Database& to);

/// Where no daemon has either. Each is an SQLite file, or a file that names a server. Afterwards
/// no daemon takes the old one for its own.
std::uint64_t move_ledger(const std::filesystem::path& from, const std::filesystem::path& to,
                          const std::string& cluster);

} // namespace mortise::ledger
