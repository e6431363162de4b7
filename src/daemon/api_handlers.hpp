// Serves one call of one caller.
#pragma once

#include "budget/admission/api.hpp"
#include "budget/admission/ledger_writer.hpp"
#include "daemon/access.hpp"
#include "os/posix.hpp"

namespace mortise::mortised {

class ApiHandlers {
public:
    ApiHandlers(budget::LedgerWriter& writer, const budget::Balances& balances, Caller caller);

    budget::BalanceCall::Reply serve(const budget::BalanceCall& call);
    budget::Overview serve(const budget::OverviewCall& call);
    budget::HoldsCall::Reply serve(budget::HoldsCall call);
    budget::MembersCall::Reply serve(const budget::MembersCall& call);
    budget::StatementCall::Reply serve(budget::StatementCall call);
    [[nodiscard]] budget::EstimateCall::Reply serve(const budget::EstimateCall& call) const;

    // These are for coordinators too.
    bool serve(budget::TransferCall call);
    bool serve(const budget::CapCall& call);

    // These are for operators only.
    budget::GrantCall::Reply serve(budget::GrantCall call);
    budget::RefundCall::Reply serve(const budget::RefundCall& call);
    bool serve(const budget::CorrectCall& call);
    [[nodiscard]] budget::Survey serve(const budget::SurveyCall& call) const;
    std::size_t serve(const budget::SettleCall& call);
    budget::Audit serve(const budget::AuditCall& call);
    /// A copy of the ledger, in a file that has no name any more.
    [[nodiscard]] Descriptor backup() const;

    [[nodiscard]] const Caller& caller() const { return caller_; }

private:
    [[nodiscard]] std::string find_pool(std::string_view name) const;
    /// The writer learns of them too.
    ledger::Parents read_accounts();
    /// The project with the accounts below it, or else all, as far as the caller may see them.
    ledger::ProjectList family_of(const std::string& project);
    /// Puts it in the site's spelling, and keeps it to what the caller may see.
    ledger::ProjectList restrict(ledger::Selection& selection, bool tells_of_users);
    [[nodiscard]] bool hides_other_users() const;
    [[nodiscard]] budget::Position position_in(const ledger::Period& period,
                                               const ledger::ProjectList& projects) const;
    ledger::Budget find(const ledger::Budget& budget);
    [[nodiscard]] ledger::Signature sign(const std::string& note) const;

    budget::LedgerWriter* writer_;
    const budget::Balances* balances_;
    budget::Prices prices_;
    Caller caller_;
    Projects projects_;
};

} // namespace mortise::mortised
