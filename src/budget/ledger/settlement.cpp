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
    const auto rows =
        ledger_->database().rows("SELECT id, fingerprint, tariff, overtime FROM runs WHERE job = ? "
                                 "AND submitted = ? AND cluster = ?",
                                 {run.key.job, run.key.submitted, ledger_->cluster()});
    if (rows.empty())
        return {.tariff = Tariffs::id_at(*ledger_, run.started),
                .overtime = overtime_.of(run.queue)};
    return {rows[0].number(0), rows[0].text(1), rows[0].number(2), seconds(rows[0].number(3))};
}

std::vector<Charge> Settlement::shortfall(const Run& run, const Record& record) {
    const ShapeIndex& tariff = tariffs_->get(*ledger_, record.tariff);
    const Usage usage = usage_of(tariff, run.allocation);
    const seconds time = charged_time(run, record.overtime);
    const Cost cost = price(tariff.site(), usage, run.queue, run.qos, time);
    if (cost.empty() && record.id == 0) {
        const std::vector<Sum> sums = sums_of(tariff.site(), usage, run.queue, run.qos, time);
        return {{"run",
                 {run.project, sums.empty() ? "" : sums.front().pool->name},
                 run.user,
                 day_of(run.ended)}};
    }
    std::map<std::tuple<Budget, std::string, Day>, Amount> due;
    for (const auto& [pool, amount] : cost)
        for (const auto& [day, part] : split_by_day(amount, run, charged_from_))
            due[{{run.project, pool}, run.user, day}] = part;
    if (record.id != 0)
        for (const Row& row : ledger_->database().rows(
                 "SELECT project, pool, user, day, amount, kind FROM charges WHERE run = ?",
                 {record.id}))
            if (row.text(5) == "run")
                due[{{row.text(0), row.text(1)}, row.text(2), row.day(3)}] -= row.number(4);

    std::vector<Charge> charges;
    for (const auto& [place, amount] : due)
        if (const auto& [budget, user, day] = place; amount != 0)
            charges.push_back(
                {"run", budget, user, day, amount, 0, day - std::min(day_of(run.started), day)});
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
    const std::int64_t id =
        record.id != 0 ? record.id : ledger_->database().number("SELECT max(id) FROM runs") + 1;
    ledger_->database().run(fmt::format("REPLACE INTO runs VALUES ({})", placeholders(14)),
                            {id, run.key.job, run.key.submitted, run.parent, run.label, run.queue,
                             run.started, run.ended, charged_time(run, record.overtime).count(),
                             fingerprint, record.tariff, record.overtime.count(),
                             ledger_->cluster(), run.qos});
    for (Charge& one : charges) {
        one.run = id;
        ledger_->add(one, {.time = now});
    }
    return !charges.empty();
}

bool Settlement::charge_unreported(const Run& run, Time now) {
    return ledger_->database().number(
               "SELECT 1 FROM runs WHERE job = ? AND (submitted = ? OR started = ?) AND cluster = "
               "?",
               {run.key.job, run.key.submitted, run.started, ledger_->cluster()}) == 0 &&
           charge(run, now);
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
    for (const Row& row : ledger_->database().rows("SELECT job, submitted, label, ended FROM runs "
                                                   "WHERE ended BETWEEN ? AND ? AND cluster = ?",
                                                   {first, last, ledger_->cluster()}))
        if (!reported.contains({static_cast<std::uint32_t>(row.number(0)), row.number(1)}))
            findings.push_back(
                fmt::format("job {}, which ended at {}, is charged, but slurmdbd has no such run",
                            row.text(2), format_time(row.number(3))));
    return findings;
}

} // namespace mortise::ledger
