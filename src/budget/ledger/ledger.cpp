#include "budget/ledger/ledger.hpp"

#include "budget/ledger/schema.hpp"
#include "util/error.hpp"

#include <utility>

namespace mortise::ledger {
namespace {

namespace fs = std::filesystem;

constexpr int patience_in_ms = 30'000;

std::string column_of(Ledger::Mark mark) {
    return mark == Ledger::Mark::charged_from ? "charged_from" : "settled_until";
}

SQLite::Database open(const fs::path& file) {
    const bool is_new = !fs::exists(file);
    try {
        SQLite::Database database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                  patience_in_ms);
        if (is_new) // SQLite gives its journal the same
            fs::permissions(file, fs::perms{0600});
        const bool is_empty = database.execAndGet("PRAGMA page_count").getInt64() == 0;
        if (!is_empty && database.execAndGet("PRAGMA application_id").getInt() != application_id)
            throw Error("{} is another program's database: move it away", file.string());
        if (const int found = database.execAndGet("PRAGMA user_version").getInt();
            found > Ledger::format)
            throw Error("{} has format {}, and this Mortise knows only up to {}: use a newer "
                        "Mortise",
                        file.string(), found, Ledger::format);
        return database;
    } catch (const SQLite::Exception& failure) {
        throw Error("{}: {}: check its owner, or put a backup in its place", file.string(),
                    failure.what());
    }
}

} // namespace

Ledger::Ledger(const fs::path& file, Time now) : database_(open(file)) {
    database_.exec("PRAGMA synchronous = FULL");
    if (number("PRAGMA user_version") == 0)
        transact([&] {
            database_.exec(schema);
            insert("INSERT INTO marks VALUES (?1, ?1)", now);
            database_.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                       application_id, format));
        });
    database_.exec("PRAGMA journal_mode = WAL");
}

std::set<Budget> Ledger::transact(const std::function<void()>& work, bool dry_run) {
    touched_.clear();
    try {
        SQLite::Transaction transaction(database_, SQLite::TransactionBehavior::IMMEDIATE);
        work();
        if (dry_run)
            return {};
        transaction.commit();
    } catch (const SQLite::Exception& failure) {
        throw Error("{} could not be written, and is unchanged: {}", database_.getFilename(),
                    failure.what());
    }
    return std::exchange(touched_, {});
}

void Ledger::add(std::string_view kind, const Budget& budget, const Allowance& allowance,
                 const Signature& signature, const std::string& source) {

    const Terms& terms = allowance.terms;
    insert("INSERT INTO grants VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))",
           signature.time, signature.author, signature.note, std::string(kind), budget.project,
           budget.pool, allowance.amount, number_of(terms.period.first),
           number_of(terms.period.last), terms.carry_over ? 1 : 0, source);
    if (number("SELECT sum(amount) FROM grants WHERE project = ? AND pool = ?", budget.project,
               budget.pool) > largest_total)
        throw Error("the {} grants of {} would pass the limit of {} in all: grant less",
                    budget.pool, budget.project, format_amount(largest_total));
    touched_.insert(budget);
}

void Ledger::add(const Charge& charge, const Signature& signature) {
    insert("INSERT INTO charges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", signature.time,
           signature.author, signature.note, std::string(charge.kind), charge.budget.project,
           charge.budget.pool, charge.amount, charge.user, number_of(charge.day), charge.run);
    touched_.insert(charge.budget);
}

bool Ledger::has_source(const std::string& source) const {
    return number("SELECT 1 FROM grants WHERE source = ?", source) == 1;
}

std::set<Budget> Ledger::budgets() const {
    std::set<Budget> found;
    for (auto row = query(
             "SELECT project, pool FROM grants UNION SELECT DISTINCT project, pool FROM days");
         row.executeStep();)
        found.insert({row.getColumn(0).getString(), row.getColumn(1).getString()});
    return found;
}

std::vector<Allowance> Ledger::allowances(const Budget& budget) const {
    std::vector<Allowance> found;
    for (auto row = query("SELECT first_day, last_day, carry_over, sum(amount) FROM grants "
                          "WHERE project = ? AND pool = ? GROUP BY 1, 2, 3",
                          budget.project, budget.pool);
         row.executeStep();)
        found.push_back({{{day_numbered(row.getColumn(0)), day_numbered(row.getColumn(1))},
                          row.getColumn(2).getInt() != 0},
                         row.getColumn(3)});
    return found;
}

Funds Ledger::funds(const Budget& budget, Day today, std::chrono::seconds half_life) const {
    std::vector<DailyUse> use;
    for (auto row = query("SELECT day, sum(amount) FROM days WHERE project = ? AND pool = ? "
                          "GROUP BY day ORDER BY day",
                          budget.project, budget.pool);
         row.executeStep();)
        use.push_back({day_numbered(row.getColumn(0)), row.getColumn(1)});
    return funds_on(today, allowances(budget), use, half_life);
}

Time Ledger::mark(Mark which) const {
    return number("SELECT " + column_of(which) + " FROM marks");
}

void Ledger::set_mark(Mark which, Time time) {
    query("UPDATE marks SET " + column_of(which) + " = ?", time).exec();
}

std::set<Time> Ledger::suspensions() const {
    std::set<Time> times;
    for (auto row = query("SELECT time FROM suspensions"); row.executeStep();)
        times.insert(row.getColumn(0).getInt64());
    return times;
}

void Ledger::set_suspensions(const std::set<Time>& times) {
    database_.exec("DELETE FROM suspensions");
    for (const Time time : times)
        insert("INSERT INTO suspensions VALUES (?)", time);
}

std::vector<std::string> Ledger::damage() const {
    std::vector<std::string> found;
    for (auto row = query("PRAGMA integrity_check"); row.executeStep();)
        if (const std::string text = row.getColumn(0).getString(); text != "ok")
            found.push_back(text);
    for (auto row = query("SELECT project, pool, day FROM (SELECT project, pool, day, amount FROM "
                          "days UNION ALL SELECT project, pool, day, -amount FROM charges) "
                          "GROUP BY 1, 2, 3 HAVING sum(amount) != 0 LIMIT 100");
         row.executeStep();)
        found.push_back(fmt::format("the {} total of {} on {} is not the sum of its charges",
                                    row.getColumn(1).getString(), row.getColumn(0).getString(),
                                    format_day(day_numbered(row.getColumn(2)))));
    return found;
}

void Ledger::copy_to(const fs::path& file) const {
    query("VACUUM INTO ?", file.string()).exec();
}

} // namespace mortise::ledger
