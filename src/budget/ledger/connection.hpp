// What differs between the client libraries of SQLite and MariaDB.
#pragma once

#include "budget/ledger/database.hpp"

namespace mortise::ledger {

/// Each failure is an Error, in the database's own words.
class Connection {
public:
    Connection() = default;
    virtual ~Connection() = default;
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    virtual std::vector<Row> execute(const std::string& sql, const Values& values) = 0;
};

std::unique_ptr<Connection> connect_to_sqlite(const std::filesystem::path& file);
std::unique_ptr<Connection> connect_to_mariadb(const Server& server, std::chrono::seconds patience);

} // namespace mortise::ledger
