#include "daemon/api_handlers.hpp"

#include "budget/ledger/entries.hpp"
#include "budget/ledger/grant_sheet.hpp"
#include "budget/ledger/statement.hpp"
#include "slurm/client/controller.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace mortise::mortised {
namespace {

using namespace budget;
using ledger::Ledger;

/// A run that has only just ended need not be in the ledger yet.
constexpr ledger::Time time_to_settle = 10;

Amount within_limits(Amount amount, Amount least) {
    if (amount == 0 || amount < least || amount > largest_amount)
        throw Error("{} is out of range: give at most {}", format_amount(amount),
                    format_amount(largest_amount));
    return amount;
}

std::optional<ledger::Day> next_expiry(const ledger::Funds& funds) {
    for (const auto& [terms, amount] : funds.left)
        if (amount > 0 && terms.expiry() != ledger::Period::never_last)
            return terms.expiry();
    return std::nullopt;
}

ledger::Time end_of(ledger::Day day) {
    return ledger::start_of(day + std::chrono::days(1)) - 1;
}

} // namespace

ApiHandlers::ApiHandlers(LedgerWriter& writer, const Balances& balances, Caller caller)
    : writer_(&writer), balances_(&balances), prices_(writer.prices()), caller_(std::move(caller)),
      projects_(caller_, balances.projects()) {}

std::string ApiHandlers::find_pool(std::string_view name) const {
    const Site& site = prices_.index->site();
    if (const Pool* pool = site.find_pool(lower_case(trim(name))))
        return pool->name;
    throw Error("there is no pool {}; did you mean {}? The site has {}", quote(name),
                quote(nearest(name, site.pool_names())), fmt::join(site.pool_names(), ", "));
}

ledger::Budget ApiHandlers::find(const ledger::Budget& budget) {
    return {projects_.find(budget.project), find_pool(budget.pool)};
}

ledger::Signature ApiHandlers::sign(const std::string& note) const {
    return {caller_.name, ledger::now(), ledger::checked_note(note)};
}

BalanceCall::Reply ApiHandlers::serve(const BalanceCall& call) {
    std::set<std::string> names = caller_.is_operator ? balances_->projects() : caller_.projects;
    if (!call.project.empty())
        names = {projects_.find(call.project)};
    BalanceCall::Reply lines;
    for (const std::string& project : names)
        for (const Pool& pool : prices_.index->site().pools) {
            const auto [funds, balance] = balances_->position({project, pool.name});
            lines.push_back({{project, pool.name},
                             pool.unit,
                             balance,
                             funds.burn_rate,
                             funds.runs_out,
                             next_expiry(funds)});
        }
    return lines;
}

MembersCall::Reply ApiHandlers::serve(const MembersCall& call) {
    MembersCall::Reply members;
    if (caller_.is_operator)
        members = slurm::Accounting().members();
    else
        for (const std::string& project : caller_.projects)
            members[project] = {caller_.name};
    if (!call.project.empty())
        std::erase_if(members, [chosen = projects_.find(call.project)](const auto& entry) {
            return entry.first != chosen;
        });
    return members;
}

StatementCall::Reply ApiHandlers::serve(StatementCall call) {
    ledger::Selection& selection = call.selection;
    if (!selection.project.empty())
        selection.project = projects_.find(selection.project);
    if (!selection.pool.empty())
        selection.pool = find_pool(selection.pool);
    const bool tells_of_users = selection.by == "user" || selection.by == "job" ||
                                !selection.user.empty() || !selection.job.empty();
    if (tells_of_users && !caller_.is_operator && slurm::Controller().configuration().hides_usage) {
        if (!selection.user.empty() && selection.user != caller_.name)
            throw Error("Slurm's PrivateData hides the usage of {} from you: leave out --user",
                        quote(selection.user));
        selection.user = caller_.name;
    }
    return statement(writer_->open(), selection,
                     caller_.is_operator ? std::nullopt : std::optional(caller_.projects));
}

EstimateCall::Reply ApiHandlers::serve(const EstimateCall& call) const {
    const auto found = balances_->estimate(call.name, caller_.uid);
    if (!found)
        return std::nullopt;
    return Estimate{found->verdict.admitted, found->verdict.message, found->project,
                    found->minutes,          found->members,         found->cost,
                    found->available};
}

GrantCall::Reply ApiHandlers::serve(GrantCall call) {
    caller_.must_be_operator();
    std::vector<std::string> faults;
    for (ledger::Grant& grant : call.grants)
        try {
            if (faults.size() > ledger::most_faults_shown) // the nearest name is dear to find
                break;
            grant.budget = find(grant.budget);
            grant.note = ledger::checked_note(grant.note);
            within_limits(grant.allowance.amount, 1);
        } catch (const Error& fault) {
            faults.push_back(grant.line == 0
                                 ? fault.what()
                                 : fmt::format("line {}: {}", grant.line, fault.what()));
        }
    ledger::refuse_rows(faults);
    GrantCall::Reply added;
    writer_->write([&](Ledger& ledger) { added = add_grants(ledger, call.grants, sign("")); },
                   call.dry_run);
    return added;
}

bool ApiHandlers::serve(const TransferCall& call) {
    caller_.must_be_operator();
    const ledger::Budget from = find(call.from);
    const std::string to = projects_.find(call.to);
    writer_->write([&](Ledger& ledger) {
        transfer(ledger, from, to, within_limits(call.amount, 1),
                 balances_->position(from).second.held, sign(call.note));
    });
    return true;
}

RefundCall::Reply ApiHandlers::serve(const RefundCall& call) {
    caller_.must_be_operator();
    Totals refunded;
    writer_->write(
        [&](Ledger& ledger) { refunded = refund(ledger, call.job, call.period, sign(call.note)); });
    return refunded;
}

bool ApiHandlers::serve(const CorrectCall& call) {
    caller_.must_be_operator();
    const ledger::Budget budget = find(call.budget);
    const Amount amount = within_limits(call.change.amount, -largest_amount);
    const ledger::Period& period = call.change.terms.period;
    const ledger::Day today = ledger::day_of(ledger::now());
    writer_->write([&](Ledger& ledger) {
        if (call.of_use)
            correct_used(ledger, budget,
                         std::clamp(today, period.first, std::max(period.first, period.last)),
                         amount, sign(call.note));
        else
            correct_granted(ledger, budget, call.change, sign(call.note));
    });
    return true;
}

Survey ApiHandlers::serve(const SurveyCall& call) const {
    caller_.must_be_operator();
    const Ledger ledger = writer_->open();
    return {ledger::day_of(ledger.mark(Ledger::Mark::charged_from)), ledger::day_of(ledger::now()),
            call.check_file ? ledger.damage() : std::vector<std::string>{}};
}

std::size_t ApiHandlers::serve(const SettleCall& call) {
    caller_.must_be_operator();
    if (!balances_->is_ready())
        throw Error(
            "mortised has not yet heard from both slurmctld and slurmdbd: try again in a minute");
    const ledger::Time first = ledger::start_of(call.day);
    const std::vector<ledger::Run> runs = slurm::Accounting().runs(first, end_of(call.day));
    writer_->write([&](Ledger& ledger) {
        if (call.as_history && first < ledger.mark(Ledger::Mark::charged_from))
            ledger.set_mark(Ledger::Mark::charged_from, first);
    });
    return writer_->settle(runs);
}

Audit ApiHandlers::serve(const AuditCall& call) {
    caller_.must_be_operator();
    const ledger::Time first = ledger::start_of(call.day);
    const ledger::Time last = std::min(end_of(call.day), ledger::now() - time_to_settle);
    if (last < first)
        return {};
    const std::vector<ledger::Run> runs = slurm::Accounting().runs(first, last);
    Ledger ledger = writer_->open();
    ledger::Tariffs tariffs;
    return {runs.size(),
            ledger::Settlement(ledger, tariffs, prices_.overtime).audit(runs, first, last)};
}

Descriptor ApiHandlers::backup() const {
    caller_.must_be_operator();
    std::string name = writer_->file().string() + ".copy.XXXXXX";
    Descriptor copy(checked(mkostemp(name.data(), O_CLOEXEC), "make a file like " + name));
    try {
        writer_->open().copy_to(name);
    } catch (const std::exception& failure) {
        unlink(name.c_str());
        throw Error("the ledger could not be copied to {}: {}", name, failure.what());
    }
    unlink(name.c_str());
    return copy;
}

} // namespace mortise::mortised
