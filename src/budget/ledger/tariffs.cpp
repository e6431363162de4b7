#include "budget/ledger/tariffs.hpp"

#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "site/site_file.hpp"
#include "util/strings.hpp"

namespace mortise::ledger {
namespace {

constexpr std::size_t largest_tariff = 64U << 20U;

void add_tariff(Ledger& ledger, const std::string& text, Time since) {
    const auto last = ledger.database().rows("SELECT site FROM tariffs ORDER BY id DESC LIMIT 1");
    if (last.empty() || last.front().text(0) != text)
        ledger.append("tariffs", {since, text});
}

} // namespace

void adopt_tariff(Ledger& ledger, Site site, Time now) {
    site.fpga = {};
    site.daemon = {};
    add_tariff(ledger, format_site(site), now);
}

void exchange_tariffs(Ledger& ledger, const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    std::map<Time, std::filesystem::path> copies;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        if (const auto since = parse_count(entry.path().filename().string()))
            copies[static_cast<Time>(*since)] = entry.path();
    const Time newest = ledger.database().number("SELECT max(since) FROM tariffs");
    for (const auto& [since, file] : copies)
        if (since > newest)
            add_tariff(ledger, read_file(file, largest_tariff), since);
    for (const Row& row :
         ledger.database().rows("SELECT since, site FROM tariffs WHERE since >= ? ORDER BY id",
                                {copies.empty() ? 0 : copies.rbegin()->first}))
        write_file(folder / row.text(0), row.text(1));
}

std::int64_t Tariffs::id_at(const Ledger& ledger, Time time) {
    return ledger.database().number(
        "SELECT coalesce((SELECT max(id) FROM tariffs WHERE since <= ?), max(id)) FROM tariffs",
        {time});
}

const ShapeIndex& Tariffs::get(const Ledger& ledger, std::int64_t id) {
    if (!loaded_.contains(id))
        loaded_.emplace(
            id,
            parse_site(
                ledger.database().rows("SELECT site FROM tariffs WHERE id = ?", {id}).at(0).text(0),
                "a site in the ledger"));
    return loaded_.at(id);
}

} // namespace mortise::ledger
