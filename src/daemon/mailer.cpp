#include "daemon/mailer.hpp"

#include "daemon/repeater.hpp"
#include "os/posix.hpp"
#include "os/process.hpp"
#include "slurm/client/accounting.hpp"
#include "slurm/client/controller.hpp"
#include "util/strings.hpp"

#include <sys/prctl.h>

namespace mortise::mortised {
namespace {

/// As slurmctld calls it: the subject is the whole message.
void send_mail(const std::string& user, const std::string& text) {
    const slurm::Configuration slurms = slurm::Controller().configuration();
    const auto [status, output] = run_captured(
        {slurms.mail_program, "-s", fmt::format("Slurm {}: {}", slurms.cluster_name, text),
         slurms.mail_domain.empty() ? user : user + "@" + slurms.mail_domain},
        current_environment(), std::chrono::seconds(30));
    if (status != 0)
        throw Error("MailProg={} could not tell {} that {}: {}{}", slurms.mail_program, user, text,
                    status ? quote(trim(output)) : "it hangs",
                    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1
                        ? ". It may need privileges that the daemon's unit forbids: see \"Mail\" "
                          "in mortised(8)"
                        : "");
}

} // namespace

Mailer::Mailer(budget::LedgerWriter& writer, const budget::Balances& balances)
    : writer_(&writer), balances_(&balances), told_(writer.open().notices()),
      thread_(
          repeat(std::chrono::minutes(1), [this](const std::stop_token& stop) { look(stop); })) {}

void Mailer::look(const std::stop_token& stop) {
    const auto funds = balances_->funds();
    const auto index = writer_->prices().index;
    if (funds == seen_ || index->site().dry_run || !balances_->is_ready())
        return;
    std::string failure;
    for (const auto& [budget, own] : funds->by_budget)
        if (const Pool* pool = index->site().find_pool(budget.pool))
            for (const budget::Notice& notice :
                 budget::notices_for(*pool, budget.project, *own, funds->today))
                try {
                    if (stop.stop_requested() || !writer_->leads())
                        return;
                    tell(budget.project, notice);
                } catch (const Error& error) { // which must not keep the others from hearing
                    failure = error.what();
                }
    if (!failure.empty())
        throw Error("{}", failure);
    seen_ = funds;
}

void Mailer::tell(const std::string& project, const budget::Notice& notice) {
    if (told_.contains(notice.name))
        return;
    for (const std::string& user : slurm::Accounting().coordinators(project))
        if (const std::string name = notice.name + " to " + user;
            !told_.contains(name) && !user.starts_with('-')) {
            send_mail(user, notice.text);
            spdlog::info("told {} that {}", user, notice.text);
            record(name);
        }
    record(notice.name);
}

void Mailer::record(const std::string& name) {
    told_.insert(name);
    writer_->write([&](ledger::Ledger& ledger) { ledger.add_notice(name, ledger::now()); });
}

} // namespace mortise::mortised
