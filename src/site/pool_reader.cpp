#include "site/pool_reader.hpp"

#include "site/devices.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <set>

namespace mortise {
namespace {

constexpr double highest_rate = 1e6;
constexpr unsigned heaviest_fairshare = 50'000'000; // half the distance between two tiers

std::string checked_unit(std::string_view text) {
    constexpr std::size_t longest = 32;
    if (text.empty() || text.size() > longest || printable(text) != text ||
        text.find_first_of("\"\\") != std::string_view::npos)
        throw Error("{} is not allowed: use 1 to {} characters, without quotes or backslashes",
                    quote(text), longest);
    return std::string(text);
}

std::string usual_unit(std::string_view pool) {
    if (const DeviceKind* kind = find_device_kind(pool))
        return kind->unit;
    return pool == "cpu" ? "core-hours" : "units";
}

/// The site's own spelling of a name.
std::string known_name(const Field& field, std::string_view name, std::string_view kind,
                       const std::vector<std::string>& known) {
    if (std::ranges::count(known, name) > 0)
        return std::string(name);
    const auto found = std::ranges::find(known, lower_case(name), lower_case);
    if (found == known.end())
        field.fail(fmt::format(
            "the site has no {} {}{}", kind, quote(name),
            known.empty() ? "" : fmt::format("; did you mean {}?", quote(nearest(name, known)))));
    return *found;
}

std::vector<std::string> device_types(const Site& site) {
    std::set<std::string> types;
    for (const NodeGroup& group : site.groups)
        for_each_device(group.hardware, [&](const Device& device) { types.emplace(device.type); });
    return {types.begin(), types.end()};
}

void read_prices(const Section& entry, const Site& site, Pool& pool) {
    const auto formula = [](const std::string& text) { return Formula(text); };
    std::vector<std::string> queues;
    std::ranges::transform(site.queues, std::back_inserter(queues), &Queue::name);

    if (const auto charge = entry.find("charge"))
        pool.charge = charge->parse(formula);
    for (const Field& field : entry.entries("queue_charges"))
        pool.queue_charges.emplace(known_name(field, field.key(), "queue", queues),
                                   field.parse(formula));
    if (const auto rate = entry.find("rate"))
        pool.rate = rate->real(0, highest_rate);
    for (const Field& field : entry.entries("queue_rates"))
        pool.queue_rates[known_name(field, field.key(), "queue", queues)] =
            field.real(0, highest_rate);
    for (const Field& field : entry.entries("qos_rates"))
        pool.qos_rates[lower_case(field.key_as_word())] = field.real(0, highest_rate);
    for (const Field& field : entry.entries("type_rates"))
        pool.type_rates[known_name(field, field.key(), "device type", device_types(site))] =
            field.real(0, highest_rate);
}

/// "80" or "80%".
unsigned percent_in(std::string_view text) {
    const auto percent =
        parse_count(trim(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))));
    if (!percent || *percent == 0 || *percent > 100)
        throw Error("{} is no threshold: give a percentage from 1 to 100, such as 80", quote(text));
    return static_cast<unsigned>(*percent);
}

void read_warnings(const Section& entry, Pool& pool) {
    std::set<unsigned> thresholds;
    for (const Field& field : entry.items("warn_at"))
        thresholds.insert(field.parse(percent_in));
    pool.warn_at.assign(thresholds.begin(), thresholds.end());
    if (const auto days = entry.find("warn_days"))
        pool.warn_days = days->number(0, 366);
}

Pool read_pool(const Field& table, const Site& site) {
    const Section entry(table, {"unit", "when_spent", "charge", "queue_charges", "rate",
                                "queue_rates", "qos_rates", "type_rates", "fairshare_weight",
                                "half_life", "price", "currency", "warn_at", "warn_days"});
    Pool pool{.name = lower_case(table.key_as_word())};
    if (site.find_pool(pool.name) != nullptr)
        table.fail("is declared twice: keep one");
    const auto unit = entry.find("unit");
    pool.unit = unit ? unit->parse(checked_unit) : usual_unit(pool.name);
    if (const auto when_spent = entry.find("when_spent"))
        pool.when_spent = static_cast<WhenSpent>(when_spent->choice(when_spent_names));
    read_prices(entry, site, pool);
    if (const auto weight = entry.find("fairshare_weight"))
        pool.fairshare_weight = weight->number(0, heaviest_fairshare);
    if (const auto half_life = entry.find("half_life"))
        pool.half_life = half_life->parse(parse_duration);
    if (entry.find("price") || entry.find("currency")) {
        pool.price = entry.require("price", "0.05").real(0, highest_rate);
        pool.currency = entry.require("currency", "\"EUR\"").parse(checked_unit);
    }
    read_warnings(entry, pool);
    return pool;
}

} // namespace

void read_pools(const std::optional<Field>& pools, const std::vector<Section>& queue_tables,
                Site& site) {
    const std::vector<Field> tables = pools ? pools->entries() : std::vector<Field>{};
    for (const Field& table : tables)
        site.pools.push_back(read_pool(table, site));
    std::ranges::sort(site.pools, {}, &Pool::name);
    for (std::size_t position = 0; position < queue_tables.size(); ++position)
        if (const auto pool = queue_tables[position].find("pool"))
            site.queues[position].pool = known_name(*pool, pool->text(), "pool", site.pool_names());

    // Such a slip would leave every GPU free of charge.
    for (const Field& table : tables)
        if (const std::string name = lower_case(table.key());
            (name == "cpus" || name == "gpus" || name == "fpgas") &&
            std::ranges::count(site.queues, name, &Queue::pool) == 0)
            table.fail(fmt::format("no job would draw on it: call it {}, or make it a queue's pool",
                                   quote(name.substr(0, name.size() - 1))));
}

} // namespace mortise
