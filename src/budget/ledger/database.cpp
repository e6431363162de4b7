#include "budget/ledger/database.hpp"

#include "util/strings.hpp"

#include <soci/soci.h>

#include <charconv>
#include <deque>

// The headers of these backends would bring those of both databases.
extern "C" {
const soci::backend_factory* factory_mysql();
const soci::backend_factory* factory_sqlite3();
}

namespace mortise::ledger {
namespace {

std::string in_quotes(std::string_view value) {
    std::string text = "'";
    for (const char letter : value)
        text.append(letter == '\'' || letter == '\\' ? "\\" : "").push_back(letter);
    return text + "'";
}

std::unique_ptr<soci::session> connect(const Location& location, std::chrono::seconds patience) {
    if (!location.server)
        return std::make_unique<soci::session>(
            *factory_sqlite3(), fmt::format(R"(db="{}" timeout=30)", location.file.string()));
    const Server& server = *location.server;
    const std::string way =
        server.host.starts_with('/')
            ? "unix_socket=" + in_quotes(server.host)
            : fmt::format("host={} port={}", in_quotes(server.host), server.port);
    return std::make_unique<soci::session>(
        *factory_mysql(),
        fmt::format("{0} db={1} user={2} password={3} charset=binary connect_timeout=3 "
                    "read_timeout={4} write_timeout={4}",
                    way, in_quotes(server.database), in_quotes(server.user),
                    in_quotes(server.password), patience.count()));
}

/// SOCI knows only placeholders with a name.
std::string with_names(std::string_view sql) {
    std::string text;
    unsigned count = 0;
    for (const char letter : sql)
        if (letter == '?')
            text += fmt::format(":v{} ", ++count);
        else
            text += letter;
    return text;
}

std::size_t columns_of(std::string_view sql) {
    std::size_t columns = 1;
    for (int depth = 0; !sql.empty() && (depth > 0 || !sql.starts_with(" FROM "));
         sql.remove_prefix(1)) {
        depth += sql.front() == '(' ? 1 : sql.front() == ')' ? -1 : 0;
        columns += depth == 0 && sql.front() == ',' ? 1U : 0U;
    }
    return columns;
}

} // namespace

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
        session_ = connect(location_, patience);
    } catch (const soci::soci_error& failure) {
        throw DatabaseFailure("{}: {}", location_.name(), failure.get_error_message());
    }
    run(is_file() ? "PRAGMA synchronous = FULL"
                  : "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1");
    if (!is_file())
        run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
}

Database::~Database() = default;
Database::Database(Database&& other) noexcept = default;
Database& Database::operator=(Database&& other) noexcept = default;

std::vector<Row> Database::execute(const std::string& sql, const Values& values,
                                   std::size_t columns) const try {
    Row row{std::vector<std::string>(columns)};
    std::vector<soci::indicator> states(columns);
    std::deque<long long> numbers;
    soci::statement statement(*session_);
    for (const Value& value : values)
        if (const auto* text = std::get_if<std::string>(&value))
            statement.exchange(soci::use(*text));
        else
            statement.exchange(soci::use(numbers.emplace_back(std::get<std::int64_t>(value))));
    for (std::size_t column = 0; column < columns; ++column)
        statement.exchange(soci::into(row.cells[column], states[column]));
    statement.alloc();
    statement.prepare(with_names(sql));
    statement.define_and_bind();

    std::vector<Row> rows;
    for (bool has_row = statement.execute(true); has_row && columns > 0;
         has_row = statement.fetch()) {
        for (std::size_t column = 0; column < columns; ++column)
            if (states[column] == soci::i_null)
                row.cells[column].clear();
        rows.push_back(row);
    }
    return rows;
} catch (const soci::soci_error& failure) {
    throw DatabaseFailure("{}: {}", location_.name(), failure.get_error_message());
}

std::vector<Row> Database::rows(const std::string& sql, const Values& values) const {
    return execute(sql, values, columns_of(sql));
}

std::int64_t Database::number(const std::string& sql, const Values& values) const {
    const std::vector<Row> found = rows(sql, values);
    return found.empty() ? 0 : found.front().number(0);
}

void Database::run(const std::string& sql, const Values& values) {
    std::ignore = execute(sql, values, 0);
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
