// The books: one SQLite file, to which entries are only ever added.
#pragma once

#include "budget/ledger/funds.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>

#include <filesystem>
#include <functional>
#include <set>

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
    std::int64_t run = 0; ///< zero if it has none
};

/// One connection, for one thread at a time. Readers do not delay the writer.
class Ledger {
public:
    static constexpr int format = 1;

    /// Makes the file if there is none. Throws if it is no ledger, or of a newer format.
    Ledger(const std::filesystem::path& file, Time now);

    /// Runs `work` as one transaction, which is on the disk when this returns. If it throws or
    /// `dry_run` is set, nothing changes. Returns the budgets that it added to.
    std::set<Budget> transact(const std::function<void()>& work, bool dry_run = false);

    /// `kind` is "grant", "transfer" or "correction". `source` tells an imported row from all
    /// others.
    void add(std::string_view kind, const Budget& budget, const Allowance& allowance,
             const Signature& signature, const std::string& source = "");
    void add(const Charge& charge, const Signature& signature);

    [[nodiscard]] bool has_source(const std::string& source) const;
    [[nodiscard]] std::set<Budget> budgets() const;
    [[nodiscard]] std::vector<Allowance> allowances(const Budget& budget) const;
    [[nodiscard]] Funds funds(const Budget& budget, Day today,
                              std::chrono::seconds half_life = std::chrono::weeks(1)) const;

    enum class Mark {
        charged_from, ///< nothing that ran earlier is charged
        settled_until ///< every run that ended earlier has been read
    };
    [[nodiscard]] Time mark(Mark which) const;
    void set_mark(Mark which, Time time);

    /// The times before the marks at which a run may yet turn out to have ended.
    [[nodiscard]] std::set<Time> suspensions() const;
    void set_suspensions(const std::set<Time>& times);

    /// What is wrong with the file itself.
    [[nodiscard]] std::vector<std::string> damage() const;
    /// A whole and consistent copy, even while another connection writes.
    void copy_to(const std::filesystem::path& file) const;

    template <typename... Values>
    [[nodiscard]] SQLite::Statement query(const std::string& sql, const Values&... values) const {
        SQLite::Statement statement(database_, sql);
        if constexpr (sizeof...(values) > 0)
            SQLite::bind(statement, values...);
        return statement;
    }

    /// The first column of the first row; zero if there is none.
    template <typename... Values>
    [[nodiscard]] std::int64_t number(const std::string& sql, const Values&... values) const {
        SQLite::Statement row = query(sql, values...);
        return row.executeStep() ? row.getColumn(0).getInt64() : 0;
    }

    /// Returns the id of the row.
    template <typename... Values>
    std::int64_t insert(const std::string& sql, const Values&... values) {
        query(sql, values...).exec();
        return database_.getLastInsertRowid();
    }

private:
    SQLite::Database database_;
    std::set<Budget> touched_;
};

} // namespace mortise::ledger
