// A connection to SQLite or MariaDB. Both take the same queries, with a ? for each value.
#pragma once

#include "budget/ledger/calendar.hpp"
#include "budget/ledger/location.hpp"
#include "util/error.hpp"

#include <functional>
#include <memory>
#include <variant>
#include <vector>

namespace mortise::ledger {

class Connection;

class DatabaseFailure : public Error {
public:
    using Error::Error;
};

using Value = std::variant<std::int64_t, std::string>;
using Values = std::vector<Value>;

/// NULL reads as an empty text, and as zero.
struct Row {
    std::vector<std::string> cells;

    [[nodiscard]] const std::string& text(std::size_t column) const { return cells.at(column); }
    [[nodiscard]] std::int64_t number(std::size_t column) const;
    [[nodiscard]] Day day(std::size_t column) const { return day_numbered(number(column)); }
};

/// For one thread at a time. It never connects again, since a lead must end with its connection.
class Database {
public:
    /// A file must be there. `patience` is for each of a server's answers.
    explicit Database(Location location, std::chrono::seconds patience = std::chrono::hours(1));
    ~Database();
    Database(Database&& other) noexcept;
    Database& operator=(Database&& other) noexcept;

    [[nodiscard]] const Location& location() const { return location_; }
    [[nodiscard]] bool is_file() const { return !location_.server; }

    [[nodiscard]] std::vector<Row> rows(const std::string& sql, const Values& values = {}) const;
    /// The first column of the first row; zero if there is none.
    [[nodiscard]] std::int64_t number(const std::string& sql, const Values& values = {}) const;
    void run(const std::string& sql, const Values& values = {});

    /// The work sees one state of the tables. It is undone if it throws, or returns false.
    void transact(const std::function<bool()>& work);
    /// The same for work that only reads, which delays no writer.
    void read(const std::function<void()>& work);

private:
    void enclose(const char* begin, const std::function<bool()>& work);

    Location location_;
    std::unique_ptr<Connection> connection_;
};

/// "?, ?, ?".
std::string placeholders(std::size_t count);

} // namespace mortise::ledger
