// The subcommands of `mortise ledger`.
#include "budget/ledger/copy.hpp"
#include "cli/budget_commands.hpp"
#include "cli/daemon_client.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "os/posix.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;
using ledger::Day;

constexpr std::chrono::hours patience{1}; // copying or checking a large ledger takes long

/// On a terminal, in place of what it showed last.
void show_progress(const std::string& text) {
    if (isatty(STDERR_FILENO) != 0)
        fmt::print(stderr, "{:<24}\r", text);
}

/// Returns the first day.
Day for_each_day(const budget::Survey& survey, const std::string& since,
                 const std::function<void(Day)>& work) {
    const Day first = since.empty() ? survey.first : ledger::parse_period(since).first;
    if (first > survey.today)
        throw Error("{} is in the future: give a day that has come", ledger::format_day(first));

    for (Day day = first; day <= survey.today; day += std::chrono::days(1)) {
        show_progress(ledger::format_day(day));
        work(day);
    }
    show_progress("");
    return first;
}

} // namespace

void backup_command(const BudgetOptions& options) {
    if (fs::exists(options.file))
        throw Error("{} is there already: choose a new name", options.file.string());
    const DaemonClient daemon(patience);
    const TemporaryFile draft(options.file.string() + ".");
    show_progress("Taking a copy");
    std::size_t received = 0;
    daemon.post(budget::backup_path, "{}", [&](std::string_view piece) {
        write_all(draft.descriptor().number(), piece);
        received += piece.size();
        show_progress(fmt::format("{} MiB", received >> 20U));
    });
    checked(fsync(draft.descriptor().number()), "write " + draft.path().string());
    fs::rename(draft.path(), options.file);
    fmt::print("Copied the ledger to {}.\n", options.file.string());
}

void move_command(const BudgetOptions& options) {
    const std::string cluster = controller().configuration().cluster_name;
    show_progress("Copying");
    const std::uint64_t rows =
        ledger::move_ledger(fs::absolute(options.file), fs::absolute(options.target), cluster);
    fmt::print("Moved the ledger, and read all its {} back unchanged.\n", counted(rows, "row"));
}

void settle_command(const BudgetOptions& options) {
    const DaemonClient daemon(patience);
    std::size_t charged = 0;
    const Day first = for_each_day(daemon.call(budget::SurveyCall{}), options.from, [&](Day day) {
        charged += daemon.call(budget::SettleCall{day, !options.from.empty()});
    });
    fmt::print("Charged {} that the ledger lacked, since {}.\n", counted(charged, "run"),
               ledger::format_day(first));
}

int audit_command(const BudgetOptions& options) {
    const DaemonClient daemon(patience);
    show_progress("Checking the file");
    const budget::Survey survey = daemon.call(budget::SurveyCall{.check_file = true});
    budget::Audit all{.findings = survey.findings};
    const Day first = for_each_day(survey, options.from, [&](Day day) {
        budget::Audit audit = daemon.call(budget::AuditCall{day});
        all.runs += audit.runs;
        std::ranges::move(audit.findings, std::back_inserter(all.findings));
    });
    if (options.json) {
        print_json(
            {{"since", ledger::format_day(first)}, {"runs", all.runs}, {"findings", all.findings}});
    } else {
        for (const std::string& finding : all.findings)
            fmt::print("{}\n", printable(finding));
        fmt::print("{} since {}, and {}.{}\n", counted(all.runs, "run"), ledger::format_day(first),
                   counted(all.findings.size(), "finding"),
                   all.findings.empty() ? ""
                                        : " `mortise ledger settle` charges what slurmdbd has.");
    }
    return all.findings.empty() ? 0 : 1;
}

} // namespace mortise::cli
