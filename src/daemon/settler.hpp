// Follows slurmdbd, in a thread of its own: it may hang for a minute.
#pragma once

#include "budget/books.hpp"
#include "slurm/accounting.hpp"

#include <atomic>
#include <thread>

namespace mortise::mortised {

class Settler {
public:
    explicit Settler(budget::Books& books);

    /// Nothing is charged until the first report, by when the books must know the overtime.
    /// `delivered` is a time by which slurmctld had told slurmdbd of all that had happened.
    void report(std::optional<ledger::Time> delivered);

private:
    void follow(const std::stop_token& stop);
    void scan(const slurm::Accounting& accounting, const std::stop_token& stop);

    budget::Books* books_;
    std::atomic<ledger::Time> delivered_ = 0;
    ledger::Time settled_until_;
    ledger::Time next_until_ = 0; ///< what `settled_until_` becomes at `advance_at_`
    std::chrono::steady_clock::time_point advance_at_;
    std::chrono::steady_clock::time_point look_back_at_;
    std::jthread thread_;
};

} // namespace mortise::mortised
