#include "cli/commands.hpp"
#include "cli/locate.hpp"
#include "cli/page_budgets.hpp"
#include "cli/reports.hpp"
#include "os/file_watch.hpp"
#include "os/posix.hpp"
#include "os/process.hpp"
#include "sandbox/configure.hpp"
#include "site/site_file.hpp"
#include "slurm/client/limits.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "web/server.hpp"

#include <nlohmann/json.hpp>

#include <mutex>
#include <shared_mutex>

namespace mortise::cli {
namespace {

/// A hung daemon must not tie up the server's threads.
constexpr std::chrono::seconds patience_of_page{10};

/// The way to Slurm and to the daemon, either of which may come back on other ports.
class Connection {
public:
    Connection() : conf_(find_slurm_conf()) { conf_watch_.has_changed(conf_); }

    std::shared_ptr<const status::ClusterState> look() try {
        auto cluster = look_at_cluster();
        follow(cluster->site());
        return cluster;
    } catch (const Error&) {
        if (std::filesystem::exists(conf_) && conf_watch_.has_changed(conf_)) {
            const std::unique_lock lock(mutex_);
            controller().read_conf_again();
        }
        throw;
    }

    /// From any thread but the one that looks.
    auto ask(auto question) {
        const std::shared_lock lock(mutex_);
        return question();
    }

    auto ask_daemon(auto question) {
        return ask([&] {
            if (!daemon_)
                throw Error("this cluster has no budgets");
            return question(*daemon_);
        });
    }

    void follow(const Site& site) {
        if (daemon_ ? site.has_budgets() && daemon_->site().daemon == site.daemon
                    : !site.has_budgets())
            return;
        const std::unique_lock lock(mutex_);
        daemon_ =
            site.has_budgets() ? std::make_unique<const DaemonClient>(patience_of_page) : nullptr;
    }

private:
    std::filesystem::path conf_;
    FileWatch conf_watch_;
    std::shared_mutex mutex_; ///< for the daemon and for libslurm's configuration
    std::unique_ptr<const DaemonClient> daemon_;
};

web::Reports reports_of(Connection& connection) {
    using Daemon = const DaemonClient&;
    return {
        [&] {
            return connection.ask_daemon([](Daemon daemon) {
                return dump(balances_as_json(daemon.call(budget::BalanceCall{})));
            });
        },
        [&](const std::string& project) {
            return connection.ask_daemon(
                [&](Daemon daemon) { return dump(overview_as_json(daemon, project)); });
        },
        [&](const std::string& project, const std::string& by) {
            return connection.ask_daemon([&](Daemon daemon) {
                return statement_as_csv(fetch_statement(daemon, {.by = by, .project = project}));
            });
        },
        {[&](const status::Job& job) {
             return connection.ask_daemon([&](Daemon daemon) { return daemon.overdrafts(job); });
         },
         [&](const std::string& user) {
             return connection.ask([&] { return slurm::limits_on(user); });
         }}};
}

} // namespace

void web_command(unsigned port, const std::vector<std::string>& hosts) {
    const Signals signals; // first, so that every thread inherits the mask
    controller();
    Connection connection;
    connection.follow(load_site(find_site_file()));
    const web::Server server(
        {port, hosts, program_folder().parent_path() / "share/mortise/web", sandbox::owner_name()},
        [&] { return connection.look(); }, reports_of(connection));
    fmt::print("{}\n", server.url());
    std::fflush(stdout);
    fmt::print(stderr,
               "mortise: whoever has this address sees what you may see. Ctrl-C stops it.\n");
    do
        wait_for_input({&signals.descriptor()});
    while (!signals.take_stop());
}

} // namespace mortise::cli
