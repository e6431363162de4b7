// The books, to which entries are only ever added.
#pragma once

#include "budget/ledger/database.hpp"
#include "budget/ledger/funds.hpp"
#include "budget/ledger/tree.hpp"

namespace mortise::ledger {

/// Who makes an entry, when, and why.
struct Signature {
    std::string author;
    Time time = 0;
    std::string note;
};

/// A change to what a budget has used on one day.
struct Charge {
    std::string_view kind; ///< "run", "refund" or "correction"
    Budget budget;
    std::string user;
    Day day;
    Amount amount = 0;
    std::int64_t run = 0;    ///< zero if it has none
    std::chrono::days age{}; ///< of the run, on that day
};

/// One connection, for one thread at a time. Only one may write, and readers do not delay it.
class Ledger {
public:
    /// The database must have a ledger of today's format. `cluster` is where the new runs are.
    Ledger(Database database, std::string cluster)
        : database_(std::move(database)), cluster_(std::move(cluster)) {}

    [[nodiscard]] Database& database() { return database_; }
    [[nodiscard]] const Database& database() const { return database_; }
    [[nodiscard]] const std::string& cluster() const { return cluster_; }

    /// Runs `work` as one transaction, which is on the disk when this returns. If it throws or
    /// `dry_run` is set, nothing changes. Returns the budgets that it added to.
    std::set<Budget> transact(const std::function<void()>& work, bool dry_run = false);

    /// `kind` is "grant", "transfer" or "correction". `source` tells an imported row from all
    /// others.
    void add(std::string_view kind, const Budget& budget, const Allowance& allowance,
             const Signature& signature, const std::string& source = "");
    void add(const Charge& charge, const Signature& signature);
    /// It takes the place of the member's last one. Without an amount, it only lifts that.
    void add_cap(const Budget& budget, const std::string& user, std::optional<Amount> amount,
                 const Signature& signature);
    /// To a table whose first column is its id, which it returns.
    std::int64_t append(std::string_view table, Values others);

    [[nodiscard]] bool has_source(const std::string& source) const;
    [[nodiscard]] std::set<Budget> budgets() const;
    [[nodiscard]] std::vector<Allowance> allowances(const Budget& budget) const;
    /// In order of days.
    [[nodiscard]] std::vector<DailyUse> use(const Budget& budget, Day last) const;
    /// By user.
    [[nodiscard]] std::map<std::string, Amount> caps(const Budget& budget) const;

    [[nodiscard]] Tree tree() const;
    void set_parent(const std::string& project, Day since, const std::string& parent);

    enum class Mark {
        charged_from, ///< nothing that ran earlier is charged
        settled_until ///< every run that ended earlier has been read
    };
    [[nodiscard]] Time mark(Mark which) const;
    void set_mark(Mark which, Time time);

    /// The times before the marks at which a run may yet turn out to have ended.
    [[nodiscard]] std::set<Time> suspensions() const;
    void set_suspensions(const std::set<Time>& times);

    /// The names of the notices that have been mailed.
    [[nodiscard]] std::set<std::string> notices() const;
    void add_notice(const std::string& name, Time now);

    /// What is wrong with the tables themselves.
    [[nodiscard]] std::vector<std::string> damage() const;

private:
    Database database_;
    std::string cluster_;
    std::set<Budget> touched_;
};

} // namespace mortise::ledger
