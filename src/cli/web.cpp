#include "cli/commands.hpp"
#include "cli/locate.hpp"
#include "cli/reports.hpp"
#include "os/posix.hpp"
#include "os/process.hpp"
#include "sandbox/configure.hpp"
#include "site/site_file.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "web/server.hpp"

#include <nlohmann/json.hpp>

namespace mortise::cli {
namespace {

constexpr std::chrono::days plotted_days{366};
/// A hung daemon must not tie up the server's threads.
constexpr std::chrono::seconds patience_of_page{10};

web::BudgetReports budgets_of(const std::shared_ptr<const DaemonClient>& client) {
    const auto daemon = [client]() -> const DaemonClient& {
        if (!client)
            throw Error("this cluster had no budgets when `mortise web` was started");
        return *client;
    };
    return {[=] { return dump(balances_as_json(daemon().call(budget::BalanceCall{}))); },
            [=](const std::string& project) {
                const ledger::Day today = ledger::day_of(ledger::now());
                const ledger::Report days = fetch_statement(
                    daemon(),
                    {.by = "day", .period = {today - plotted_days, today}, .project = project});
                return dump(
                    Json{{"today", ledger::format_day(today)}, {"days", statement_as_json(days)}});
            },
            [=](const std::string& project, const std::string& by) {
                return statement_as_csv(fetch_statement(daemon(), {.by = by, .project = project}));
            },
            [=](const std::string& project) { return daemon().overdrafts(project); }};
}

} // namespace

void web_command(unsigned port, const std::vector<std::string>& hosts) {
    const Signals signals; // first, so that every thread inherits the mask
    controller();
    const auto daemon = load_site(find_site_file()).has_budgets()
                            ? std::make_shared<const DaemonClient>(patience_of_page)
                            : nullptr;
    const web::Server server(
        {port, hosts, program_folder().parent_path() / "share/mortise/web", sandbox::owner_name()},
        look_at_cluster, budgets_of(daemon));
    fmt::print("{}\n", server.url());
    std::fflush(stdout);
    fmt::print(stderr,
               "mortise: whoever has this address sees what you may see. Ctrl-C stops it.\n");
    do
        wait_for_input({&signals.descriptor()});
    while (!signals.take_stop());
}

} // namespace mortise::cli
