// The commands that add to the books.
#include "budget/ledger/grant_sheet.hpp"
#include "cli/budget_commands.hpp"
#include "cli/daemon_client.hpp"
#include "os/text_file.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::cli {
namespace {

using ledger::Grant;

ledger::Terms terms_of(const BudgetOptions& options) {
    const ledger::Period period = period_of(options);
    return {period, options.carry_over && period.has_end(), options.shared};
}

std::string describe(const DaemonClient& daemon, const Grant& grant) {
    const auto& [terms, amount] = grant.allowance;
    std::string text = fmt::format("{} to {} in {}", daemon.describe(amount, grant.budget.pool),
                                   printable(grant.budget.project), printable(grant.budget.pool));
    if (terms.period.has_start())
        text += ", from " + ledger::format_day(terms.period.first);
    if (terms.period.has_end())
        text += ", until " + ledger::format_day(terms.period.last);
    return text + (terms.carry_over ? ", with carry-over" : "") +
           (terms.shared ? ", shared with the accounts below" : "");
}

void import_sheet(const BudgetOptions& options) {
    const std::string text = read_file(options.file, ledger::largest_sheet);
    const DaemonClient daemon;
    std::vector<Grant> grants;
    try {
        grants = ledger::parse_grant_sheet(text);
    } catch (const Error& faults) {
        throw Error("nothing was granted from {}:\n{}", options.file.string(), faults.what());
    }
    const std::vector<bool> added = daemon.call(budget::GrantCall{grants, options.dry_run});
    const char* verb = options.dry_run ? "Would grant" : "Granted";
    for (std::size_t row = 0; row < grants.size(); ++row)
        if (added.at(row))
            fmt::print("{} {}.\n", verb, describe(daemon, grants[row]));
    const auto known = static_cast<std::uint64_t>(std::ranges::count(added, false));
    fmt::print("{} new, and {} imported before.\n", counted(grants.size() - known, "row"), known);
}

} // namespace

void grant_command(const BudgetOptions& options) {
    if (!options.file.empty()) {
        import_sheet(options);
        return;
    }
    if (options.amount.empty())
        throw Error("give a project, a pool and an amount, as in `mortise grant astro gpu 500`, or "
                    "a sheet with --import");
    const Grant grant{{options.project, options.pool},
                      {terms_of(options), parse_amount(options.amount)},
                      ledger::checked_note(options.note)};
    const DaemonClient daemon;
    daemon.call(budget::GrantCall{{grant}, options.dry_run});
    fmt::print("{} {}.\n", options.dry_run ? "Would grant" : "Granted", describe(daemon, grant));
}

void transfer_command(const BudgetOptions& options) {
    const Amount amount = parse_amount(options.amount);
    const DaemonClient daemon;
    daemon.call(budget::TransferCall{
        {{options.project, options.pool}, options.receiver, amount, period_of(options)},
        ledger::checked_note(options.note)});
    fmt::print("Moved {} from {} to {}.\n", daemon.describe(amount, options.pool),
               printable(options.project), printable(options.receiver));
}

void cap_command(const BudgetOptions& options) {
    const std::string typed = lower_case(trim(options.amount));
    const std::optional<Amount> amount =
        typed == "none" ? std::nullopt
                        : std::optional(parse_real(typed) == 0 ? 0 : parse_amount(typed));
    const DaemonClient daemon;
    daemon.call(budget::CapCall{
        {options.project, options.pool}, options.user, amount, ledger::checked_note(options.note)});
    fmt::print("{} may use {} of what {} has in {}.\n", printable(options.user),
               amount ? daemon.describe(*amount, options.pool) : "all", printable(options.project),
               printable(options.pool));
}

void refund_command(const BudgetOptions& options) {
    const DaemonClient daemon;
    for (const auto& [budget, amount] : daemon.call(budget::RefundCall{
             options.job, period_of(options), ledger::checked_note(options.note)}))
        fmt::print("Refunded {} to {} in {}.\n", daemon.describe(amount, budget.pool),
                   printable(budget.project), budget.pool);
}

void correct_command(const BudgetOptions& options) {
    const bool of_use = options.granted.empty();
    const std::string_view typed = trim(of_use ? options.used : options.granted);
    if (typed.empty())
        throw Error("say what to correct, as in --granted=-100 or --used=+5");
    const Amount change =
        typed.starts_with('-') ? -parse_amount(typed.substr(1)) : parse_amount(typed);
    const DaemonClient daemon;
    daemon.call(budget::CorrectCall{{options.project, options.pool},
                                    {terms_of(options), change},
                                    of_use,
                                    ledger::checked_note(options.note)});
    fmt::print("{} what {} {} in {} by {}.\n", change > 0 ? "Raised" : "Lowered",
               printable(options.project), of_use ? "has used" : "was granted",
               printable(options.pool), daemon.describe(std::abs(change), options.pool));
}

} // namespace mortise::cli
