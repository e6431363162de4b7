#include "budget/ledger/copy.hpp"

#include "budget/ledger/lead.hpp"
#include "budget/ledger/opening.hpp"
#include "budget/ledger/schema.hpp"
#include "os/posix.hpp"
#include "util/strings.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace mortise::ledger {
namespace {

namespace fs = std::filesystem;

constexpr int rows_in_a_page = 10'000;
constexpr std::size_t bytes_in_a_query = 4096;

void insert_rows(Database& to, const Table& table, const std::vector<Row>& rows) {
    const std::string one = "(" + placeholders(table.column_names().size()) + ")";
    for (auto row = rows.begin(); row != rows.end();) {
        Values values;
        std::vector<std::string_view> tuples;
        for (std::size_t bytes = 0; row != rows.end() && bytes < bytes_in_a_query; ++row) {
            for (const std::string& cell : row->cells) {
                bytes += cell.size() + 1;
                values.emplace_back(cell);
            }
            tuples.push_back(one);
        }
        to.run(fmt::format("INSERT INTO {} VALUES {}", table.name, joined(tuples, ", ")), values);
    }
}

/// A page at a time, so that no table is ever in memory.
std::uint64_t copy_table(const Database& from, Database& to, const Table& table) {
    const auto names = table.column_names();
    std::uint64_t count = 0;
    for (Values passed;;) {
        std::string condition = passed.empty() ? "1" : fmt::format("{} > ?", names.front());
        const auto end =
            from.rows(fmt::format("SELECT {0} FROM {1} WHERE {2} ORDER BY {0} LIMIT 1 OFFSET {3}",
                                  names.front(), table.name, condition, rows_in_a_page),
                      passed);
        Values bounds = passed;
        if (!end.empty()) {
            condition += fmt::format(" AND {} <= ?", names.front());
            passed = {end.front().text(0)};
            bounds.push_back(passed.front());
        }
        const std::string page = fmt::format("SELECT {} FROM {} WHERE {} ORDER BY {}",
                                             joined(names, ", "), table.name, condition, table.key);
        const std::vector<Row> rows = from.rows(page, bounds);
        insert_rows(to, table, rows);
        if (!std::ranges::equal(rows, to.rows(page, bounds), {}, &Row::cells, &Row::cells))
            throw Error("{} does not give back the {} that it was given, so nothing is copied",
                        to.location().name(), table.name);
        count += rows.size();
        if (end.empty())
            return count;
    }
}

bool names_server(const fs::path& file) {
    std::string start(6, '\0');
    std::ifstream(file).read(start.data(), std::ssize(start));
    return fs::exists(file) && !fs::is_empty(file) && start != "SQLite";
}

bool is_in_state_folder(const fs::path& file) {
    return file.filename() == "ledger.db" && fs::exists(file.parent_path() / "lock");
}

Descriptor keep_daemon_from(const fs::path& file) {
    Descriptor lock =
        is_in_state_folder(file) ? try_lock(file.parent_path() / "lock") : Descriptor();
    if (!lock && is_in_state_folder(file))
        throw Error("mortised is using {}: stop it first", file.parent_path().string());
    return lock;
}

Database open_alone(const fs::path& file) {
    Database database(server_named_in(file));
    if (!take_lead(database, false))
        throw Error("mortised is using {}: stop it first, on every controller",
                    database.location().name());
    database.run("SET wait_timeout = 86400"); // since the other side may take long
    return database;
}

} // namespace

std::uint64_t copy_ledger(Database& from, Database& to) {
    if (format_of(from) == 0)
        throw Error("{} has no ledger: name the one to copy first", from.location().name());
    if (format_of(to) != 0)
        throw Error("{} has a ledger already: name an empty database", to.location().name());
    make_tables(to);
    std::uint64_t count = 0;
    from.read([&] {
        to.transact([&] {
            for (const Table& table : tables())
                count += copy_table(from, to, table);
            return true;
        });
    });
    return count;
}

std::uint64_t move_ledger(const fs::path& from, const fs::path& to, const std::string& cluster) {
    const std::array locks{keep_daemon_from(from), keep_daemon_from(to)};
    if (fs::exists(to) && !names_server(to))
        throw Error("{} is there already: move it away", to.string());
    std::uint64_t count = 0;
    {
        Database source = names_server(from) ? open_alone(from) : open_file(from, cluster);
        if (names_server(to)) {
            Database target = open_alone(to);
            count = copy_ledger(source, target);
        } else {
            make_file(to, [&](Database& target) { count = copy_ledger(source, target); });
        }
        if (!source.is_file())
            source.run("RENAME TABLE marks TO marks_of_moved");
    }
    if (struct stat folder{};
        is_in_state_folder(to) && stat(to.parent_path().c_str(), &folder) == 0)
        checked(chown(to.c_str(), folder.st_uid, static_cast<gid_t>(-1)),
                "give away " + to.string());
    if (is_in_state_folder(from)) {
        write_file(from.parent_path() / "has-ledger", to.string() + "\n");
        fs::rename(from, from.string() + ".moved");
    }
    return count;
}

} // namespace mortise::ledger
