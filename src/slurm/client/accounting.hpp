// slurmdbd, through libslurm.
#pragma once

#include "budget/ledger/run.hpp"
#include "budget/ledger/tree.hpp"
#include "status/past_job.hpp"

#include <set>

namespace mortise::slurm {

struct Member {
    bool is_operator = false;          ///< or an administrator
    std::set<std::string> projects;    ///< with those that the user coordinates
    std::set<std::string> coordinated; ///< with those below them
};

/// One connection, for one thread. It needs a Controller to exist.
class Accounting {
public:
    Accounting();
    ~Accounting();
    Accounting(const Accounting&) = delete;
    Accounting& operator=(const Accounting&) = delete;

    /// Every run that ended from `first` to `last`, requeued and resized ones too.
    [[nodiscard]] std::vector<ledger::Run> runs(ledger::Time first, ledger::Time last) const;
    /// Every run that was submitted since then.
    [[nodiscard]] std::vector<status::PastJob> history(ledger::Time since) const;
    [[nodiscard]] Member member(const std::string& user) const;
    /// Of this cluster's accounts.
    [[nodiscard]] ledger::Parents parents() const;
    /// By project.
    [[nodiscard]] std::map<std::string, std::set<std::string>> members() const;
    /// The project's own, or else those of the accounts above.
    [[nodiscard]] std::set<std::string> coordinators(const std::string& project) const;

private:
    void* connection_;
};

/// Throws unless slurm.conf has slurmdbd record all that the site charges for.
void check_accounting(const Site& site);

struct Delivery {
    ledger::Time now = 0;     ///< by slurmctld's clock, which dates the runs
    bool is_complete = false; ///< it has nothing left to tell slurmdbd
    ledger::Time epoch = 0;   ///< of its statistics, which differs for each process
};

Delivery delivery_to_accounting();

} // namespace mortise::slurm
