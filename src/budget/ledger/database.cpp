#include "budget/ledger/database.hpp"

#include "budget/ledger/connection.hpp"
#include "util/strings.hpp"

#include <charconv>

namespace mortise::ledger {

std::int64_t Row::number(std::size_t column) const {
    std::int64_t value = 0;
    std::from_chars(text(column).data(), text(column).data() + text(column).size(), value);
    return value;
}

Database::Database(Location location, std::chrono::seconds patience)
    : location_(std::move(location)) {
    if (is_file() && !std::filesystem::exists(location_.file))
        throw DatabaseFailure("{} is not there", location_.name());
    try {
        connection_ = location_.server ? connect_to_mariadb(*location_.server, patience)
                                       : connect_to_sqlite(location_.file);
    } catch (const Error& failure) {
        throw DatabaseFailure("{}: {}", location_.name(), failure.what());
    }
    run(is_file() ? "PRAGMA synchronous = FULL"
                  : "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1");
    if (!is_file())
        run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
}

Database::~Database() = default;
Database::Database(Database&& other) noexcept = default;
Database& Database::operator=(Database&& other) noexcept = default;

std::vector<Row> Database::rows(const std::string& sql, const Values& values) const try {
    return connection_->execute(sql, values);
} catch (const Error& failure) {
    throw DatabaseFailure("{}: {}", location_.name(), failure.what());
}

std::int64_t Database::number(const std::string& sql, const Values& values) const {
    const std::vector<Row> found = rows(sql, values);
    return found.empty() ? 0 : found.front().number(0);
}

void Database::run(const std::string& sql, const Values& values) {
    std::ignore = rows(sql, values);
}

void Database::enclose(const char* begin, const std::function<bool()>& work) {
    run(begin);
    try {
        run(work() ? "COMMIT" : "ROLLBACK");
    } catch (...) {
        try {
            run("ROLLBACK");
        } catch (
            const DatabaseFailure&) { // NOLINT(bugprone-empty-catch): the failure has undone it
        }
        throw;
    }
}

void Database::transact(const std::function<bool()>& work) {
    enclose(is_file() ? "BEGIN IMMEDIATE" : "BEGIN", work);
}

void Database::read(const std::function<void()>& work) {
    enclose("BEGIN", [&] {
        work();
        return false;
    });
}

std::string placeholders(std::size_t count) {
    return joined(std::vector<std::string_view>(count, "?"), ", ");
}

} // namespace mortise::ledger
