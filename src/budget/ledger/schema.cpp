#include "budget/ledger/schema.hpp"

#include "util/strings.hpp"

namespace mortise::ledger {
namespace {

constexpr int application_id = 0x4d6f7274; // "Mort"

// `days` sums the charges, so that a balance costs the same after any number of runs. `age` is the
// days since the run's start. `runs` has each run as it was last read, and `tariffs` each version
// of the site file's nodes, queues and pools.
constexpr auto all_tables = std::to_array<Table>({
    {"suspensions", "time NUMBER", "time", "time"},
    {"tariffs", "id NUMBER, since NUMBER, site LONG", "id", "id, since, site"},
    {"grants",
     "id NUMBER, made NUMBER, author NAME, note LONG, kind NAME, project NAME, pool NAME, "
     "amount NUMBER, first_day NUMBER, last_day NUMBER, carry_over NUMBER, source LINE, "
     "shared NUMBER",
     "id",
     "id, made, author, note, kind, project, pool, amount, first_day, last_day, carry_over, "
     "coalesce(source, ''), 0"},
    {"runs",
     "id NUMBER, job NUMBER, submitted NUMBER, parent NUMBER, label NAME, queue NAME, "
     "started NUMBER, ended NUMBER, seconds NUMBER, fingerprint LONG, tariff NUMBER, "
     "overtime NUMBER, cluster NAME, qos NAME",
     "id",
     // The QOS is the eighth word of the fingerprint.
     R"(id, job, submitted, parent, label, queue, started, ended, seconds, fingerprint, tariff,
        overtime, ?, coalesce(json_extract('[' || replace(json_quote(fingerprint), ' ', '","') || ']',
                                           '$[7]'), ''))"},
    {"charges",
     "id NUMBER, made NUMBER, author NAME, note LONG, kind NAME, project NAME, pool NAME, "
     "amount NUMBER, user NAME, day NUMBER, run NUMBER, age NUMBER",
     "id", "id, made, author, note, kind, project, pool, amount, user, day, run, 0"},
    {"days", "project NAME, pool NAME, day NUMBER, age NUMBER, user NAME, amount NUMBER",
     "project, pool, day, age, user", "project, pool, day, 0, user, amount"},
    {"caps",
     "id NUMBER, made NUMBER, author NAME, note LONG, project NAME, pool NAME, user NAME, "
     "amount NUMBER",
     "id", ""},
    {"parents", "project NAME, since NUMBER, parent NAME", "project, since", ""},
    {"notices", "name LINE, made NUMBER", "name", ""},
    {"marks", "format NUMBER, charged_from NUMBER, settled_until NUMBER", "format",
     "2, charged_from, settled_until"},
});

constexpr std::array indexes{
    "INDEX IF NOT EXISTS grants_of_budget ON grants (project, pool)",
    "INDEX IF NOT EXISTS grants_of_source ON grants (source)",
    "UNIQUE INDEX IF NOT EXISTS runs_of_job ON runs (job, submitted, cluster)",
    "INDEX IF NOT EXISTS runs_of_parent ON runs (parent)",
    "INDEX IF NOT EXISTS runs_of_end ON runs (ended)",
    "INDEX IF NOT EXISTS charges_of_run ON charges (run)",
    "INDEX IF NOT EXISTS charges_of_day ON charges (day, project)",
    "INDEX IF NOT EXISTS charges_of_kind ON charges (kind)",
    "INDEX IF NOT EXISTS caps_of_budget ON caps (project, pool)"};

/// Texts are bytes in MariaDB too, so that both compare and sort alike.
std::string_view type_in(const Database& database, std::string_view type) {
    if (database.is_file())
        return type == "NUMBER" ? "INTEGER" : "TEXT";
    const std::map<std::string_view, std::string_view> types{{"NUMBER", "BIGINT"},
                                                             {"NAME", "VARBINARY(255)"},
                                                             {"LINE", "VARBINARY(1500)"},
                                                             {"LONG", "LONGBLOB"}};
    return types.at(type);
}

void make_table(Database& database, const Table& table) {
    std::string columns;
    for (const std::string_view column : split(table.columns, ",")) {
        const auto words = split(column, " ");
        columns += fmt::format("{} {} NOT NULL, ", words.at(0), type_in(database, words.at(1)));
    }
    database.run(fmt::format("CREATE TABLE IF NOT EXISTS {} ({}PRIMARY KEY ({})) {}", table.name,
                             columns, table.key,
                             !database.is_file() ? "ENGINE = InnoDB"
                             : table.key == "id" ? "STRICT"
                                                 : "STRICT, WITHOUT ROWID"));
}

void finish_tables(Database& database) {
    for (const char* index : indexes)
        database.run(fmt::format("CREATE {}", index));
    if (!database.is_file())
        return; // where a trigger may need a right that the site will not give
    for (const char* table : {"grants", "charges", "caps"})
        for (const char* change : {"DELETE", "UPDATE"})
            database.run(fmt::format("CREATE TRIGGER no_{0}_of_{1} BEFORE {0} ON {1} BEGIN SELECT "
                                     "RAISE(ABORT, 'entries are only added'); END",
                                     change, table));
    database.run(fmt::format("PRAGMA application_id = {}", application_id));
    database.run(fmt::format("PRAGMA user_version = {}", format));
}

std::int64_t format_stated(const Database& database) {
    if (!database.is_file())
        return database.rows("SHOW TABLES LIKE 'marks'").empty()
                   ? 0
                   : database.number("SELECT format FROM marks");
    if (database.number("PRAGMA page_count") > 0 &&
        database.number("PRAGMA application_id") != application_id)
        throw Error("{} is another program's database: move it away", database.location().name());
    return database.number("PRAGMA user_version");
}

} // namespace

std::vector<std::string_view> Table::column_names() const {
    std::vector<std::string_view> names;
    for (const std::string_view column : split(columns, ","))
        names.push_back(split(column, " ").front());
    return names;
}

std::span<const Table> tables() {
    return all_tables;
}

int format_of(const Database& database) {
    const std::int64_t found = format_stated(database);
    if (found > format)
        throw Error("{} has format {}, and this Mortise knows only up to {}: use a newer Mortise",
                    database.location().name(), found, format);
    return static_cast<int>(found);
}

void make_tables(Database& database) {
    for (const Table& table : all_tables) {
        make_table(database, table);
        if (database.number(fmt::format("SELECT 1 FROM {} LIMIT 1", table.name)) != 0)
            throw Error("{} already has rows in a table {}: name an empty database",
                        database.location().name(), table.name);
    }
    finish_tables(database);
}

void migrate(Database& database, const std::string& cluster) {
    database.transact([&] {
        database.run("DROP TRIGGER add_to_day");
        for (const Table& table : all_tables) {
            const bool is_old = !table.of_format_1.empty();
            if (is_old)
                database.run(fmt::format("ALTER TABLE {} RENAME TO former", table.name));
            make_table(database, table);
            if (!is_old)
                continue;
            database.run(
                fmt::format("INSERT INTO {} SELECT {} FROM former", table.name, table.of_format_1),
                table.name == "runs" ? Values{cluster} : Values{});
            database.run("DROP TABLE former");
        }
        finish_tables(database);
        return true;
    });
}

} // namespace mortise::ledger
