// How a daemon comes by its ledger. It never starts a new one in place of one that is lost.
#pragma once

#include "budget/ledger/ledger.hpp"

namespace mortise::ledger {

/// Makes an SQLite file that gets its name only once `fill` has returned.
void make_file(const std::filesystem::path& file, const std::function<void(Database&)>& fill);

/// Opens an SQLite ledger, and brings it to today's format. Throws if it is empty or cut.
Database open_file(const std::filesystem::path& file, const std::string& cluster);

/// The ledger of the daemon with that state folder: in `server`, or else in a file there. It is
/// made if the daemon has never had one.
Ledger open_ledger(const std::filesystem::path& state, std::optional<Database> server,
                   const std::string& cluster, Time now);

} // namespace mortise::ledger
