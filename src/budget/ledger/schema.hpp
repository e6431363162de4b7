// The ledger's tables. Times are seconds since 1970, days are local and counted from then, and
// amounts are in 3,600,000ths of a pool's unit.
#pragma once

#include "budget/ledger/database.hpp"

#include <span>

namespace mortise::ledger {

inline constexpr int format = 2;

struct Table {
    std::string_view name;
    std::string_view columns; ///< each with its type; the first leads the key
    std::string_view key;
    std::string_view of_format_1; ///< its columns, from the old table; empty if there was none

    [[nodiscard]] std::vector<std::string_view> column_names() const;
};

/// The marks come last: tables without their one row are no ledger yet.
std::span<const Table> tables();

/// Zero if it has no ledger. Throws if it is something else, or of a newer format.
int format_of(const Database& database);

/// Throws if one is there with rows.
void make_tables(Database& database);

/// From format 1, all of whose runs were on `cluster`. It is done whole, or not at all.
void migrate(Database& database, const std::string& cluster);

} // namespace mortise::ledger
