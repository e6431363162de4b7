// Where a ledger is kept.
#pragma once

#include "site/site.hpp"

#include <filesystem>

namespace mortise::ledger {

struct Server {
    std::string host = "localhost"; ///< or the path of a socket
    unsigned port = 3306;
    std::string user;
    std::string password;
    std::string database;
};

struct Location {
    std::filesystem::path file; ///< SQLite's, or the one that names the server
    std::optional<Server> server;

    [[nodiscard]] std::string name() const;
};

/// From a file with the Storage keys of slurmdbd.conf, which not everybody may read.
Location server_named_in(const std::filesystem::path& file);

Location location_of(const DaemonSettings& settings);

} // namespace mortise::ledger
