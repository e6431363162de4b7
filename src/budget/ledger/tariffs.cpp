#include "budget/ledger/tariffs.hpp"

#include "site/site_file.hpp"

namespace mortise::ledger {

void adopt_tariff(Ledger& ledger, Site site, Time now) {
    site.fpga = {};
    site.daemon = {};
    const std::string text = format_site(site);
    if (ledger.number("SELECT site = ? FROM tariffs ORDER BY id DESC LIMIT 1", text) == 0)
        ledger.insert("INSERT INTO tariffs VALUES (NULL, ?, ?)", now, text);
}

std::int64_t Tariffs::id_at(const Ledger& ledger, Time time) {
    return ledger.number(
        "SELECT coalesce((SELECT max(id) FROM tariffs WHERE since <= ?), max(id)) FROM tariffs",
        time);
}

const ShapeIndex& Tariffs::get(const Ledger& ledger, std::int64_t id) {
    if (!loaded_.contains(id)) {
        auto row = ledger.query("SELECT site FROM tariffs WHERE id = ?", id);
        row.executeStep();
        loaded_.emplace(id, parse_site(row.getColumn(0).getString(), "a site in the ledger"));
    }
    return loaded_.at(id);
}

} // namespace mortise::ledger
