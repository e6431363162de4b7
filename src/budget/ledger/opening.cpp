#include "budget/ledger/opening.hpp"

#include "budget/ledger/schema.hpp"
#include "os/posix.hpp"

namespace mortise::ledger {
namespace {

namespace fs = std::filesystem;

constexpr const char* restore_it = "put a backup in its place, as the manual's \"The ledger\" says";

fs::path journal_of(const fs::path& file) {
    return file.string() + "-wal";
}

void start_ledger(Database& database, Time now) {
    make_tables(database);
    database.run("INSERT INTO marks VALUES (?, ?, ?)", {format, now, now});
}

/// SQLite notices by itself, unless a crash has left it a journal.
bool is_cut(const Database& database) {
    const fs::path& file = database.location().file;
    const auto size =
        fs::file_size(file) + (fs::exists(journal_of(file)) ? fs::file_size(journal_of(file)) : 0);
    return database.number("PRAGMA page_count") * database.number("PRAGMA page_size") >
           static_cast<std::int64_t>(size);
}

} // namespace

void make_file(const fs::path& file, const std::function<void(Database&)>& fill) {
    const fs::path draft = file.string() + ".new";
    write_file(draft, "", fs::perms{0600}); // SQLite gives its journal the same
    try {
        Database database({draft});
        fill(database);
    } catch (...) {
        fs::remove(draft);
        throw;
    }
    fs::remove(journal_of(file));
    fs::rename(draft, file);
}

Database open_file(const fs::path& file, const std::string& cluster) try {
    if (fs::exists(file) && fs::is_empty(file)) // SQLite would delete its journal
        throw Error("{} is empty: {}", file.string(), restore_it);
    Database database({file});
    const int found = format_of(database);
    if (is_cut(database))
        throw Error("{} has been cut short: {}", file.string(), restore_it);
    if (found < format)
        migrate(database, cluster);
    return database;
} catch (const DatabaseFailure& failure) {
    throw Error("{}: check its owner, or {}", failure.what(), restore_it);
}

Ledger open_ledger(const fs::path& state, std::optional<Database> server,
                   const std::string& cluster, Time now) {
    const fs::path file = state / "ledger.db";
    const fs::path witness = state / "has-ledger";
    const std::string name = server ? server->location().name() : file.string();
    if (server ? format_of(*server) == 0 : !fs::exists(file)) {
        if (fs::exists(file))
            throw Error("{0} has no ledger, but {1} is one: run `mortise ledger move {1} {2}`",
                        name, file.string(), server->location().file.string());
        if (fs::exists(witness))
            throw Error("{} has lost its ledger: {}. To begin with no grants and no charges "
                        "instead, remove {}",
                        server ? name : state.string(), restore_it, witness.string());
        if (server)
            start_ledger(*server, now);
        else
            make_file(file, [&](Database& database) {
                database.transact([&] {
                    start_ledger(database, now);
                    return true;
                });
            });
    }
    if (!server)
        server.emplace(open_file(file, cluster)).run("PRAGMA journal_mode = WAL");
    write_file(witness, name + "\n");
    return {std::move(*server), cluster};
}

} // namespace mortise::ledger
