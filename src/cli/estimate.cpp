// sbatch reads the request, so that every option and #SBATCH line means what it will mean, and the
// controller's plugin has it priced as it would be admitted. The daemon keeps the answer.
#include "cli/budget_commands.hpp"
#include "cli/daemon_client.hpp"
#include "cli/json.hpp"
#include "cli/table.hpp"
#include "os/posix.hpp"
#include "os/process.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <random>

namespace mortise::cli {
namespace {

using budget::Estimate;

/// Returns what sbatch said, which is of use only if it did not get as far as the plugin.
std::string try_submission(const DaemonClient& daemon, const std::vector<std::string>& options,
                           const std::string& name) {
    Environment environment = current_environment();
    // Without a file, libslurm has set SLURM_CONF to a copy that only this process can use.
    if (daemon.slurm_conf().empty())
        environment.erase("SLURM_CONF");
    else
        environment["SLURM_CONF"] = daemon.slurm_conf();
    environment[std::string(budget::estimate_variable)] = name;
    std::vector<std::string> arguments{"sbatch", "--test-only"};
    arguments.insert(arguments.end(), options.begin(), options.end());

    const MemoryFile script("#!/bin/sh\n"); // which sbatch reads if the options name none
    checked(dup2(script.number(), STDIN_FILENO), "give sbatch a script");
    return run_captured(arguments, environment, std::chrono::minutes(2)).output;
}

void print_as_json(const DaemonClient& daemon, const Estimate& estimate) {
    Json pools = Json::array();
    for (const auto& [pool, amount] : estimate.cost)
        pools.push_back({{"pool", pool},
                         {"unit", daemon.unit_of(pool)},
                         {"cost", in_units(amount)},
                         {"available", in_units(estimate.available.at(pool))},
                         {"sum", estimate.accounts.at(pool).sum},
                         {"reasons", estimate.accounts.at(pool).reasons},
                         {"savings", estimate.accounts.at(pool).savings}});
    print_json({{"project", estimate.project},
                {"minutes", estimate.minutes},
                {"jobs", estimate.members},
                {"pools", pools},
                {"admitted", estimate.admitted},
                {"waits", estimate.waits},
                {"message", text_or_null(estimate.message)}});
}

void print_as_text(const DaemonClient& daemon, const Estimate& estimate) {
    fmt::print("{} of {} would cost project {} {}\n", counted(estimate.members, "job"),
               format_duration(std::chrono::minutes(estimate.minutes)), printable(estimate.project),
               estimate.cost.empty() ? "nothing." : "at most:");
    std::vector<Row> rows;
    for (const auto& [pool, amount] : estimate.cost)
        rows.push_back(
            {{pool},
             {daemon.describe(amount, pool)},
             {fmt::format("of {} available", format_amount(estimate.available.at(pool)))}});
    print_table(rows);
    if (estimate.admitted) // or its message has the sum
        for (const auto& [pool, account] : estimate.accounts)
            print_paragraph(fmt::format("In {}, {} is counted as {}.", pool,
                                        estimate.members == 1 ? "it" : "each", account.text()));
    if (!estimate.message.empty())
        fmt::print("It would {}: {}.\n",
                   !estimate.admitted ? "be refused"
                   : estimate.waits   ? "wait"
                                      : "be admitted",
                   printable(estimate.message));
}

} // namespace

void estimate_command(const std::vector<std::string>& sbatch_options, bool json) {
    std::vector<std::string> options = sbatch_options;
    json = std::erase(options, "--json") > 0 || json;
    if (!options.empty() && options.front() == "--")
        options.erase(options.begin());
    const DaemonClient daemon;
    std::random_device random;
    const std::string name = fmt::format("{:x}{:x}", random(), random());
    const std::string said = try_submission(daemon, options, name);
    const auto estimate = daemon.call(budget::EstimateCall{name});
    if (!estimate)
        throw Error("the request could not be priced:\n{}", trim(said));
    (json ? print_as_json : print_as_text)(daemon, *estimate);
}

} // namespace mortise::cli
