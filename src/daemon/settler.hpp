// Follows slurmdbd, in a thread of its own: it may hang for a minute.
#pragma once

#include "budget/admission/ledger_writer.hpp"
#include "slurm/client/accounting.hpp"

#include <mutex>
#include <thread>

namespace mortise::mortised {

/// When, and which job.
using Suspension = std::pair<ledger::Time, std::uint32_t>;

/// What the settler needs to know of slurmctld. It goes by that clock alone, so that a step of its
/// own skips no run.
struct Progress {
    ledger::Time now = 0;
    ledger::Time delivered = 0; ///< by when it had told slurmdbd of all that had happened
    /// Slurm dates the end of a suspended job back to its suspension, however much later it comes.
    std::set<Suspension> suspensions;
};

class Settler {
public:
    Settler(budget::LedgerWriter& writer, budget::Balances& balances);

    /// Nothing is charged until the first report, by when the books must know the overtime.
    void report(const Progress& progress);

private:
    void follow_accounts(const slurm::Accounting& accounting);
    void scan(const slurm::Accounting& accounting, const std::stop_token& stop);
    void watch(const std::set<Suspension>& suspensions, ledger::Time now);

    budget::LedgerWriter* writer_;
    budget::Balances* balances_;
    std::optional<slurm::Accounting> accounting_; ///< which connects again by itself
    std::mutex mutex_;
    Progress progress_;
    /// Suspensions, with when each was last seen to last.
    std::map<Suspension, ledger::Time> watched_;
    ledger::Time settled_until_;
    ledger::Time next_until_ = 0; ///< what `settled_until_` becomes at `advance_at_`
    std::chrono::steady_clock::time_point advance_at_;
    std::chrono::steady_clock::time_point look_back_at_;
    std::chrono::steady_clock::time_point read_tree_at_;
    std::jthread thread_;
};

} // namespace mortise::mortised
