#include "budget/ledger/settlement.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace mortise::ledger {
namespace {

using std::chrono::seconds;

seconds charged_time(const Run& run, seconds overtime) {
    return run.limit.count() == 0 ? run.elapsed : std::min(run.elapsed, run.limit + overtime);
}

/// All that its charges depend on, beside its tariff.
std::string fingerprint_of(const Run& run, Time charged_from) {
    const Allocation& given = run.allocation;
    return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", std::max(run.started, charged_from),
                       run.ended, run.elapsed.count(), run.limit.count(), run.project, run.user,
                       run.queue, run.qos, given.nodes, given.cpus, given.memory,
                       format_gres(given.devices, ""));
}

/// By the part of the run that lies in each day. The parts add up to the whole.
std::map<Day, Amount> split_by_day(Amount amount, const Run& run, Time charged_from) {
    if (run.ended <= run.started)
        return {{day_of(run.ended), amount}};
    const auto due_by = [&](Time time) {
        return std::llround(static_cast<long double>(amount) * (time - run.started) /
                            (run.ended - run.started));
    };
    std::map<Day, Amount> parts;
    for (Time from = std::max(run.started, charged_from); from < run.ended;) {
        const Day day = day_of(from);
        const Time until = std::clamp(start_of(day + std::chrono::days(1)), from + 1, run.ended);
        parts[day] += due_by(until) - due_by(from);
        from = until;
    }
    return parts;
}

} // namespace

Settlement::Settlement(Ledger& ledger, Tariffs& tariffs, Overtime overtime)
    : ledger_(&ledger), tariffs_(&tariffs), overtime_(std::move(overtime)),
      charged_from_(ledger.mark(Ledger::Mark::charged_from)) {}

Settlement::Record Settlement::record_of(const Run& run) const {
    auto row = ledger_->query(
        "SELECT id, fingerprint, tariff, overtime FROM runs WHERE job = ? AND submitted = ?",
        run.key.job, run.key.submitted);
    if (!row.executeStep())
        return {.tariff = Tariffs::id_at(*ledger_, run.started),
                .overtime = overtime_.of(run.queue)};
    return {row.getColumn(0), row.getColumn(1).getString(), row.getColumn(2),
            seconds(row.getColumn(3).getInt64())};
}

std::vector<Charge> Settlement::shortfall(const Run& run, const Record& record) {
    std::map<std::tuple<Budget, std::string, Day>, Amount> due;
    const ShapeIndex& tariff = tariffs_->get(*ledger_, record.tariff);
    for (const auto& [pool, amount] : price(tariff.site(), usage_of(tariff, run.allocation),
                                            run.queue, run.qos, charged_time(run, record.overtime)))
        for (const auto& [day, part] : split_by_day(amount, run, charged_from_))
            due[{{run.project, pool}, run.user, day}] = part;
    for (auto row = ledger_->query("SELECT project, pool, user, day, amount FROM charges "
                                   "WHERE run = ? AND +kind = 'run'",
                                   record.id);
         record.id != 0 && row.executeStep();)
        due[{{row.getColumn(0).getString(), row.getColumn(1).getString()},
             row.getColumn(2).getString(),
             day_numbered(row.getColumn(3))}] -= row.getColumn(4).getInt64();

    std::vector<Charge> charges;
    for (const auto& [place, amount] : due)
        if (const auto& [budget, user, day] = place; amount != 0)
            charges.push_back({"run", budget, user, day, amount});
    return charges;
}

bool Settlement::charge(const Run& run, Time now) {
    if (run.ended < charged_from_)
        return false;
    const Record record = record_of(run);
    const std::string fingerprint = fingerprint_of(run, charged_from_);
    if (record.fingerprint == fingerprint)
        return false;
    std::vector<Charge> charges = shortfall(run, record);
    const std::int64_t id = ledger_->insert(
        "INSERT OR REPLACE INTO runs VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        record.id, run.key.job, run.key.submitted, run.parent, run.label, run.queue, run.started,
        run.ended, charged_time(run, record.overtime).count(), fingerprint, record.tariff,
        record.overtime.count());
    for (Charge& one : charges) {
        one.run = id;
        ledger_->add(one, {.time = now});
    }
    return !charges.empty();
}

std::vector<std::string> Settlement::audit(const std::vector<Run>& runs, Time first, Time last) {
    std::vector<std::string> findings;
    std::set<RunKey> reported;
    for (const Run& run : runs) {
        reported.insert(run.key);
        if (run.ended < charged_from_)
            continue;
        std::map<Budget, Amount> missing;
        for (const Charge& one : shortfall(run, record_of(run)))
            missing[one.budget] += one.amount;
        for (const auto& [budget, amount] : missing)
            if (amount != 0)
                findings.push_back(fmt::format(
                    "job {}, which ended at {}, is charged {} too {} in {} of {}", run.label,
                    format_time(run.ended), format_amount(std::abs(amount), 6),
                    amount > 0 ? "little" : "much", budget.pool, budget.project));
    }
    for (auto row = ledger_->query(
             "SELECT job, submitted, label, ended FROM runs WHERE ended BETWEEN ? AND ?", first,
             last);
         row.executeStep();)
        if (!reported.contains({row.getColumn(0), row.getColumn(1)}))
            findings.push_back(
                fmt::format("job {}, which ended at {}, is charged, but slurmdbd has no such run",
                            row.getColumn(2).getString(), format_time(row.getColumn(3))));
    return findings;
}

} // namespace mortise::ledger
