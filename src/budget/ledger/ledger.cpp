#include "budget/ledger/ledger.hpp"

#include <utility>

namespace mortise::ledger {
namespace {

constexpr Amount no_cap = -1;

std::string column_of(Ledger::Mark mark) {
    return mark == Ledger::Mark::charged_from ? "charged_from" : "settled_until";
}

} // namespace

std::set<Budget> Ledger::transact(const std::function<void()>& work, bool dry_run) {
    touched_.clear();
    bool is_done = false;
    try {
        database_.transact([&] {
            work();
            is_done = true;
            return !dry_run;
        });
    } catch (const DatabaseFailure& failure) {
        // A server may have made the commit whose answer was lost.
        throw DatabaseFailure("the ledger could not be written, {}: {}",
                              is_done && !database_.is_file()
                                  ? "unless `mortise statement --by entry` shows otherwise"
                                  : "and is unchanged",
                              failure.what());
    }
    return dry_run ? std::set<Budget>{} : std::exchange(touched_, {});
}

std::int64_t Ledger::append(std::string_view table, Values others) {
    const std::int64_t id = database_.number(fmt::format("SELECT max(id) FROM {}", table)) + 1;
    others.insert(others.begin(), id);
    database_.run(fmt::format("INSERT INTO {} VALUES ({})", table, placeholders(others.size())),
                  others);
    return id;
}

void Ledger::add(std::string_view kind, const Budget& budget, const Allowance& allowance,
                 const Signature& signature, const std::string& source) {
    const Terms& terms = allowance.terms;
    append("grants",
           {signature.time, signature.author, signature.note, std::string(kind), budget.project,
            budget.pool, allowance.amount, number_of(terms.period.first),
            number_of(terms.period.last), terms.carry_over ? 1 : 0, source, terms.shared ? 1 : 0});
    if (database_.number("SELECT sum(amount) FROM grants WHERE project = ? AND pool = ?",
                         {budget.project, budget.pool}) > largest_total)
        throw Error("the {} grants of {} would pass the limit of {} in all: grant less",
                    budget.pool, budget.project, format_amount(largest_total));
    touched_.insert(budget);
}

void Ledger::add(const Charge& charge, const Signature& signature) {
    const auto& [project, pool] = charge.budget;
    append("charges", {signature.time, signature.author, signature.note, std::string(charge.kind),
                       project, pool, charge.amount, charge.user, number_of(charge.day), charge.run,
                       charge.age.count()});
    Values sum{project, pool, number_of(charge.day), charge.age.count(), charge.user};
    sum.emplace_back(charge.amount +
                     database_.number("SELECT amount FROM days WHERE project = ? AND pool = ? AND "
                                      "day = ? AND age = ? AND user = ?",
                                      sum));
    database_.run("REPLACE INTO days VALUES (?, ?, ?, ?, ?, ?)", sum);
    touched_.insert(charge.budget);
}

void Ledger::add_cap(const Budget& budget, const std::string& user, std::optional<Amount> amount,
                     const Signature& signature) {
    append("caps", {signature.time, signature.author, signature.note, budget.project, budget.pool,
                    user, amount.value_or(no_cap)});
    touched_.insert(budget);
}

bool Ledger::has_source(const std::string& source) const {
    return !source.empty() &&
           database_.number("SELECT 1 FROM grants WHERE source = ?", {source}) == 1;
}

std::set<Budget> Ledger::budgets() const {
    std::set<Budget> found;
    for (const char* table : {"grants", "days", "caps"})
        for (const Row& row :
             database_.rows(fmt::format("SELECT DISTINCT project, pool FROM {}", table)))
            found.insert({row.text(0), row.text(1)});
    return found;
}

std::vector<Allowance> Ledger::allowances(const Budget& budget) const {
    std::vector<Allowance> found;
    for (const Row& row :
         database_.rows("SELECT first_day, last_day, carry_over, shared, sum(amount) FROM grants "
                        "WHERE project = ? AND pool = ? GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4",
                        {budget.project, budget.pool}))
        found.push_back(
            {{{row.day(0), row.day(1)}, row.number(2) != 0, row.number(3) != 0}, row.number(4)});
    return found;
}

std::vector<DailyUse> Ledger::use(const Budget& budget, Day last) const {
    std::vector<DailyUse> found;
    for (const Row& row : database_.rows(
             "SELECT day, age, sum(amount) FROM days WHERE project = ? AND pool = ? AND day <= ? "
             "GROUP BY day, age ORDER BY day, age",
             {budget.project, budget.pool, number_of(last)}))
        found.push_back({row.day(0), row.day(0) - std::chrono::days(row.number(1)), row.number(2)});
    return found;
}

std::map<std::string, Amount> Ledger::caps(const Budget& budget) const {
    std::map<std::string, Amount> found;
    for (const Row& row :
         database_.rows("SELECT user, amount FROM caps WHERE project = ? AND pool = ? ORDER BY id",
                        {budget.project, budget.pool}))
        found[row.text(0)] = row.number(1);
    std::erase_if(found, [](const auto& entry) { return entry.second == no_cap; });
    return found;
}

Tree Ledger::tree() const {
    Tree tree;
    for (const Row& row :
         database_.rows("SELECT project, since, parent FROM parents ORDER BY 1, 2"))
        tree.add(row.text(0), row.day(1), row.text(2));
    return tree;
}

void Ledger::set_parent(const std::string& project, Day since, const std::string& parent) {
    database_.run("DELETE FROM parents WHERE project = ? AND since >= ?",
                  {project, number_of(since)});
    database_.run("INSERT INTO parents VALUES (?, ?, ?)", {project, number_of(since), parent});
}

Time Ledger::mark(Mark which) const {
    return database_.number("SELECT " + column_of(which) + " FROM marks");
}

void Ledger::set_mark(Mark which, Time time) {
    database_.run("UPDATE marks SET " + column_of(which) + " = ?", {time});
}

std::set<Time> Ledger::suspensions() const {
    std::set<Time> times;
    for (const Row& row : database_.rows("SELECT time FROM suspensions"))
        times.insert(row.number(0));
    return times;
}

void Ledger::set_suspensions(const std::set<Time>& times) {
    database_.run("DELETE FROM suspensions");
    for (const Time time : times)
        database_.run("INSERT INTO suspensions VALUES (?)", {time});
}

std::set<std::string> Ledger::notices() const {
    std::set<std::string> names;
    for (const Row& row : database_.rows("SELECT name FROM notices"))
        names.insert(row.text(0));
    return names;
}

void Ledger::add_notice(const std::string& name, Time now) {
    database_.run("REPLACE INTO notices VALUES (?, ?)", {name, now});
}

std::vector<std::string> Ledger::damage() const {
    std::vector<std::string> found;
    if (database_.is_file())
        for (const Row& row : database_.rows("PRAGMA integrity_check"))
            if (row.text(0) != "ok")
                found.push_back(row.text(0));
    for (const Row& row : database_.rows(
             "SELECT project, pool, day FROM (SELECT project, pool, day, amount FROM days "
             "UNION ALL SELECT project, pool, day, -amount FROM charges) AS sides "
             "GROUP BY 1, 2, 3 HAVING sum(amount) != 0 LIMIT 100"))
        found.push_back(fmt::format("the {} total of {} on {} is not the sum of its charges",
                                    row.text(1), row.text(0), format_day(row.day(2))));
    return found;
}

} // namespace mortise::ledger
