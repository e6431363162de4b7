#include "daemon/api_handlers.hpp"

#include "budget/ledger/copy.hpp"
#include "budget/ledger/grant_sheet.hpp"
#include "budget/ledger/opening.hpp"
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

ledger::Time end_of(ledger::Day day) {
    return ledger::start_of(day + std::chrono::days(1)) - 1;
}

} // namespace

ApiHandlers::ApiHandlers(LedgerWriter& writer, const Balances& balances, Caller caller)
    : writer_(&writer), balances_(&balances), prices_(writer.prices()), caller_(std::move(caller)),
      projects_(caller_, balances.projects(), [this] { return read_accounts(); }) {}

ledger::Parents ApiHandlers::read_accounts() {
    ledger::Parents parents = slurm::Accounting().parents();
    writer_->set_parents(parents);
    return parents;
}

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

bool ApiHandlers::serve(TransferCall call) {
    ledger::Transfer& wish = call.transfer;
    caller_.must_coordinate(lower_case(trim(wish.from.project)));
    wish.from = find(wish.from);
    wish.to = projects_.find(wish.to);
    within_limits(wish.amount, 1);
    if (!caller_.is_operator) {
        read_accounts();
        if (!balances_->funds()->tree->family(wish.from.project).contains(wish.to))
            throw Error("{} is not below {}: a coordinator can only pass funds down",
                        printable(wish.to), printable(wish.from.project));
    }
    writer_->write([&](Ledger& ledger) {
        const Headroom room = balances_->position().room;
        const ledger::Funds& funds = room.funds().of(wish.from);
        transfer(ledger, wish, funds, funds.remaining() - room.of_own_grants(wish.from),
                 sign(call.note));
    });
    return true;
}

bool ApiHandlers::serve(const CapCall& call) {
    caller_.must_coordinate(lower_case(trim(call.budget.project)));
    const ledger::Budget budget = find(call.budget);
    if (call.amount.value_or(0) != 0)
        within_limits(*call.amount, 1);
    std::set<std::string> users = slurm::Accounting().members()[budget.project];
    writer_->write([&](Ledger& ledger) {
        for (const auto& [capped, amount] : ledger.caps(budget)) // who may have left since
            users.insert(capped);
        const auto user = std::ranges::find(users, lower_case(trim(call.user)), lower_case);
        if (user == users.end())
            throw Error("{} is not a member of {}{}", quote(call.user), printable(budget.project),
                        users.empty()
                            ? ": add them with `sacctmgr add user`"
                            : fmt::format("; did you mean {}?",
                                          quote(nearest(call.user, {users.begin(), users.end()}))));
        ledger.add_cap(budget, *user, call.amount, sign(call.note));
    });
    return true;
}

RefundCall::Reply ApiHandlers::serve(const RefundCall& call) {
    caller_.must_be_operator();
    RefundCall::Reply refunded;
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
    const TemporaryFile copy(prices_.index->site().daemon.state + "/ledger.copy.");
    const std::string name = copy.path();
    try {
        Ledger ledger = writer_->open();
        if (ledger::Database& source = ledger.database(); source.is_file())
            source.run("VACUUM INTO ?", {name});
        else
            ledger::make_file(name, [&](ledger::Database& target) { copy_ledger(source, target); });
    } catch (const std::exception& failure) {
        throw Error("the ledger could not be copied to {}: {}", name, failure.what());
    }
    return Descriptor(checked(open(name.c_str(), O_RDONLY | O_CLOEXEC), "read " + name));
}

} // namespace mortise::mortised
