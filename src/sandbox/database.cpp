#include "sandbox/database.hpp"

#include <unistd.h>

namespace mortise::sandbox {
namespace {

namespace fs = std::filesystem;

Arguments command(const std::string& program, const fs::path& data, const Arguments& more) {
    // Small files and buffers, since it serves one small cluster.
    Arguments arguments{program,
                        "--no-defaults",
                        "--datadir=" + data.string(),
                        "--tmpdir=" + data.parent_path().string(),
                        "--skip-name-resolve",
                        "--innodb-log-file-size=16M",
                        "--innodb-buffer-pool-size=64M"};
    if (geteuid() == 0)
        arguments.emplace_back("--user=root");
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
}

} // namespace

void prepare_database(const StateDirectory& directory,
                      const std::function<void(const Arguments&)>& run) {
    fs::create_directories(directory.database());
    fs::permissions(directory.database(), fs::perms::owner_all);
    fs::remove(directory.database_socket());
    if (fs::exists(directory.database() / "data"))
        return;
    const fs::path draft = directory.database() / "new"; // so that half of one is never used
    fs::remove_all(draft);
    run(command("mariadb-install-db", draft,
                {"--skip-test-db", "--auth-root-authentication-method=normal"}));
    // Some MariaDB clients are unusable after the failed login with which slurmdbd finds it
    // missing.
    fs::create_directory(draft / "slurm_acct_db");
    fs::rename(draft, directory.database() / "data");
}

Arguments database_server(const StateDirectory& directory) {
    return command("mariadbd", directory.database() / "data",
                   {"--skip-networking", "--socket=" + directory.database_socket().string(),
                    "--pid-file=" + (directory.run() / "mariadbd.pid").string()});
}

} // namespace mortise::sandbox
