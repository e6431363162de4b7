// `mortise simulate` and `mortise advise`.
#include "budget/ledger/calendar.hpp"
#include "cli/blueprint.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "cli/table.hpp"
#include "os/text_file.hpp"
#include "simulate/core/advice.hpp"
#include "simulate/core/report.hpp"
#include "simulate/replay/own_history.hpp"
#include "simulate/replay/setups.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

namespace mortise::cli {
namespace {

using simulate::Outcome;
using simulate::Setup;

std::vector<status::PastJob> history_of(const ReplayOptions& options) {
    if (!options.history.empty())
        return simulate::parse_history(read_file(options.history, simulate::largest_history),
                                       options.history);
    if (options.since.empty())
        throw Error("name a history, or give --since DATE to ask slurmdbd");
    return simulate::own_history(find_slurm_conf(),
                                 ledger::start_of(ledger::parse_period(options.since).first));
}

std::vector<Setup> setups_of(const ReplayOptions& options) {
    std::vector<Setup> setups;
    for (const auto& file :
         options.sites.empty() ? std::vector<std::filesystem::path>(1) : options.sites) {
        auto blueprint = blueprint_of({file, options.slurm_conf}, slurmconf::Extent::all_nodes);
        if (!blueprint)
            throw Error("name the cluster to replay on, with --site or --conf");
        blueprint->site.dry_run = false;
        setups.push_back({file, std::move(*blueprint)});
    }
    return setups;
}

simulate::Workload workload_for(const ReplayOptions& options, const Site& site) {
    const auto folder =
        std::filesystem::absolute(options.page.empty() ? "." : options.page).parent_path();
    if (!options.page.empty() && access(folder.c_str(), W_OK) != 0) // now, and not after the wait
        throw Error("cannot write {}: name a file in a folder of yours", options.page.string());
    simulate::Workload workload = simulate::workload_of(history_of(options), site);
    for (const std::string& note : workload.notes)
        fmt::print(stderr, "mortise: {}\n", note);
    return workload;
}

std::vector<Outcome> replayed(const ReplayOptions& options, const simulate::Workload& workload,
                              const std::vector<Setup>& setups) {
    const bool is_watched = isatty(STDERR_FILENO) != 0;
    const std::string what = fmt::format(
        "mortise: replaying {} of {} under {}", counted(workload.arrivals.size(), "job"),
        format_duration(std::chrono::seconds(workload.span)), counted(setups.size(), "set-up"));
    int shown = -1;
    std::vector<Outcome> outcomes = replay_all(workload, setups, [&](double share) {
        if (const int percent =
                static_cast<int>(100 * share) / (is_watched ? 1 : 25) * (is_watched ? 1 : 25);
            percent > shown)
            fmt::print(stderr, "{}: {}%{}", what, shown = percent, is_watched ? '\r' : '\n');
    });
    if (is_watched)
        fmt::print(stderr, "{}: 100%\n", what);
    if (!options.page.empty())
        write_file(options.page, page_of(outcomes, workload,
                                         fmt::format("What {} would have gained",
                                                     setups.front().blueprint.site.name)));
    return outcomes;
}

void print_grid(const simulate::Grid& grid) {
    std::vector<Row> rows;
    for (const auto& texts : grid) {
        Row row;
        for (const std::string& text : texts)
            row.push_back({text, rows.empty() ? Tone::heading : Tone::plain, !row.empty()});
        rows.push_back(std::move(row));
    }
    print_table(rows);
}

std::string change_from(const Outcome& stock, const Outcome& kept) {
    const auto waited = [](const Outcome& one, simulate::Waits Outcome::*waits) {
        return format_duration(std::chrono::seconds(std::llround((one.*waits).mean)));
    };
    return fmt::format("# Device time used:      {:.1f}% in place of {:.1f}%\n"
                       "# Core time used:        {:.1f}% in place of {:.1f}%\n"
                       "# Stranded device-hours: {:.1f} in place of {:.1f}\n"
                       "# Mean wait of device jobs: {} in place of {}\n"
                       "# Mean wait of CPU jobs:    {} in place of {}\n",
                       kept.device_use, stock.device_use, kept.core_use, stock.core_use,
                       kept.stranded_device_hours, stock.stranded_device_hours,
                       waited(kept, &Outcome::device_wait), waited(stock, &Outcome::device_wait),
                       waited(kept, &Outcome::cpu_wait), waited(stock, &Outcome::cpu_wait));
}

} // namespace

void simulate_command(const ReplayOptions& options) {
    std::vector<Setup> setups = setups_of(options);
    const simulate::Workload workload = workload_for(options, setups.front().blueprint.site);
    setups.insert(setups.begin(), simulate::stock_slurm(setups.front().blueprint));
    if (options.sites.empty())
        setups.resize(1);
    const std::vector<Outcome> outcomes = replayed(options, workload, setups);
    if (options.json) {
        print_json(outcomes);
        return;
    }
    print_grid(figures_of(outcomes));
    fmt::print("\n");
    print_grid(bills_of(outcomes));
    for (const Outcome& outcome : outcomes)
        for (const auto& [message, count] : outcome.refusals)
            fmt::print("{} refused {}: {}\n", printable(outcome.setup), counted(count, "job"),
                       printable(message));
}

void advise_command(const ReplayOptions& options) {
    const sandbox::Blueprint given = setups_of(options).front().blueprint;
    const simulate::Workload workload = workload_for(options, given.site);
    std::vector<Setup> setups{simulate::stock_slurm(given)};
    for (Site& site : simulate::sites_to_try(given.site, workload)) {
        setups.push_back({fmt::format("keep, choice {}", setups.size()), given});
        setups.back().blueprint.site = std::move(site);
    }
    if (setups.size() == 1) {
        fmt::print("# Nothing would be gained: no job has a device on nodes that could keep cores "
                   "for it.\n");
        return;
    }
    const std::vector<Outcome> outcomes = replayed(options, workload, setups);
    const Outcome& stock = outcomes.front();
    if (const auto best = simulate::best_of(stock, std::span(outcomes).subspan(1)))
        fmt::print("# Give these nodes of the site file their keep. Beside stock Slurm, this "
                   "history then has:\n{}{}",
                   change_from(stock, outcomes[*best + 1]),
                   simulate::keep_lines(setups[*best + 1].blueprint.site));
    else
        fmt::print("# Nothing would be gained by keeping cores. Stock Slurm uses {:.1f}% of the "
                   "device time on this history, and strands {:.1f}%.\n",
                   stock.device_use, stock.stranded);
}

} // namespace mortise::cli
