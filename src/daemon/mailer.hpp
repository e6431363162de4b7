// Tells coordinators of each notice once, through Slurm's MailProg.
#pragma once

#include "budget/admission/ledger_writer.hpp"
#include "budget/admission/notices.hpp"

#include <thread>

namespace mortise::mortised {

class Mailer {
public:
    Mailer(budget::LedgerWriter& writer, const budget::Balances& balances);

private:
    void look(const std::stop_token& stop);
    void tell(const std::string& project, const budget::Notice& notice);
    void record(const std::string& name);

    budget::LedgerWriter* writer_;
    const budget::Balances* balances_;
    std::set<std::string> told_;
    std::shared_ptr<const ledger::AllFunds> seen_;
    std::jthread thread_;
};

} // namespace mortise::mortised
