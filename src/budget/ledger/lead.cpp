#include "budget/ledger/lead.hpp"

namespace mortise::ledger {
namespace {

// Locks are the whole server's, which may have the ledgers of several clusters.
constexpr std::string_view lead = "concat(database(), '.lead')";
constexpr std::string_view claim = "concat(database(), '.claim')";

} // namespace

bool take_lead(Database& database, bool is_due) {
    database.run(
        fmt::format("SET wait_timeout = {0}, net_write_timeout = {0}", lead_timeout.count()));
    const bool has_claim =
        database.number(fmt::format("SELECT is_used_lock({}) = connection_id()", claim)) == 1;
    if (is_due && !has_claim)
        database.run(fmt::format("DO get_lock({}, 0)", claim));
    const bool leads =
        (is_due || database.number(fmt::format("SELECT is_free_lock({})", claim)) == 1) &&
        database.number(fmt::format("SELECT get_lock({}, 0)", lead)) == 1;
    if (leads || !is_due)
        database.run(fmt::format("DO release_lock({})", claim));
    return leads;
}

bool is_lead_wanted(const Database& database) {
    return database.number(fmt::format("SELECT is_free_lock({})", claim)) == 0;
}

void give_up_lead(Database& database) {
    database.run(fmt::format("DO release_lock({})", lead));
}

} // namespace mortise::ledger
