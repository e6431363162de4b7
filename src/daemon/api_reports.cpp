// The calls that only read the books.
#include "budget/ledger/invoice.hpp"
#include "budget/ledger/statement.hpp"
#include "daemon/api_handlers.hpp"
#include "slurm/client/controller.hpp"
#include "util/strings.hpp"

namespace mortise::mortised {

using namespace budget;

bool ApiHandlers::hides_other_users() const {
    return !caller_.is_operator && slurm::Controller().configuration().hides_usage;
}

ledger::ProjectList ApiHandlers::family_of(const std::string& project) {
    if (project.empty())
        return caller_.is_operator ? std::nullopt : std::optional(caller_.projects);
    const std::string name = projects_.find(project);
    if (!caller_.is_operator && balances_->funds()->tree->parent(name) == nullptr)
        read_accounts();
    std::set<std::string> family = balances_->funds()->tree->family(name);
    if (!caller_.is_operator)
        std::erase_if(family,
                      [&](const std::string& one) { return !caller_.projects.contains(one); });
    return family;
}

ledger::ProjectList ApiHandlers::restrict(ledger::Selection& selection, bool tells_of_users) {
    ledger::ProjectList projects = family_of(selection.project);
    if (!selection.pool.empty())
        selection.pool = find_pool(selection.pool);
    if ((tells_of_users || !selection.user.empty() || !selection.job.empty()) &&
        hides_other_users()) {
        if (!selection.user.empty() && selection.user != caller_.name)
            throw Error("Slurm's PrivateData hides the usage of {} from you: leave out --user",
                        quote(selection.user));
        selection.user = caller_.name;
    }
    return projects;
}

Position ApiHandlers::position_in(const ledger::Period& period,
                                  const ledger::ProjectList& projects) const {
    const ledger::Day today = balances_->funds()->today;
    if (period.contains(today))
        return balances_->position();
    const ledger::Day day = period.last < today ? period.last : period.first;
    ledger::Ledger ledger = writer_->open();
    ledger::Reckoning reckoning(ledger, prices_.index->site().pools, day, day);
    ledger.database().read([&] { reckoning.update_projects(projects); });
    return {Headroom(std::make_shared<const ledger::AllFunds>(reckoning.funds()))};
}

BalanceCall::Reply ApiHandlers::serve(const BalanceCall& call) {
    const ledger::ProjectList projects = family_of(call.project);
    const Position position = position_in(call.period, projects);
    const ledger::Tree& tree = *position.room.funds().tree;
    BalanceCall::Reply lines;
    for (const std::string& project : !call.project.empty() ? std::set{projects_.find(call.project)}
                                      : projects            ? *projects
                                                            : balances_->projects()) {
        const bool rolls_up = tree.has_children(project) &&
                              (caller_.is_operator || caller_.coordinated.contains(project));
        const std::set<std::string> family =
            rolls_up ? tree.family(project) : std::set<std::string>{};
        for (const Pool& pool : prices_.index->site().pools) {
            BalanceLine& line = lines.emplace_back(balance_line(position, project, pool));
            if (rolls_up)
                line.with_below = rolled_up(position, family, pool.name);
            if (!line.caps.empty() && hides_other_users())
                std::erase_if(line.caps, [&](const auto& cap) {
                    return cap.first != lower_case(caller_.name);
                });
        }
    }
    return lines;
}

Overview ApiHandlers::serve(const OverviewCall& call) {
    const std::string project = projects_.find(call.project);
    const std::set<std::string> family = family_of(project).value_or(std::set<std::string>{});
    const auto funds = balances_->funds();
    Overview overview{funds->tree->above(project)};
    for (const std::string& one : family)
        if (const std::string* parent = funds->tree->parent(one);
            parent != nullptr && one != project)
            overview.below[one] = *parent;
    ledger::Ledger ledger = writer_->open();
    ledger.database().read([&] {
        overview.timelines = timelines(ledger, project, prices_.index->site().pools, funds->today);
    });
    return overview;
}

HoldsCall::Reply ApiHandlers::serve(HoldsCall call) {
    const ledger::ProjectList projects = restrict(call.selection, true);
    call.selection.user = lower_case(call.selection.user);
    return holds_report(*balances_, call.selection, projects);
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
    const ledger::ProjectList projects =
        restrict(selection, selection.by == "user" || selection.by == "job");
    ledger::Ledger ledger = writer_->open();
    ledger::Report report;
    ledger.database().read([&] {
        report = selection.as_invoice
                     ? invoice(ledger, selection, projects, prices_.index->site().pools,
                               balances_->funds()->today)
                     : statement(ledger, selection, projects);
    });
    return report;
}

EstimateCall::Reply ApiHandlers::serve(const EstimateCall& call) const {
    const auto found = balances_->estimate(call.name, caller_.uid);
    if (!found)
        return std::nullopt;
    const PricedJob& priced = found->priced;
    Estimate estimate{found->verdict.admitted,
                      found->verdict.waits,
                      found->verdict.message,
                      priced.project,
                      found->minutes,
                      priced.members,
                      {},
                      found->available};
    for (const auto& [pool, each] : found->each) {
        estimate.cost[pool] = capped_product(each, priced.members);
        estimate.accounts[pool] = account_for(*prices_.index, prices_.overtime, priced, pool);
    }
    return estimate;
}

} // namespace mortise::mortised
