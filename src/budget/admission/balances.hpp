// What each project has available at this moment. All of it is in memory, and any thread may ask:
// no call waits for a disk, slurmdbd or slurmctld.
#pragma once

#include "budget/admission/admission.hpp"
#include "budget/admission/unfunded_jobs.hpp"
#include "budget/admission/update_check.hpp"

#include <deque>
#include <mutex>
#include <random>

namespace mortise::budget {

/// The runs that have been charged.
struct Settled {
    ledger::Time until = 0;          ///< all that ended before
    std::set<ledger::RunKey> recent; ///< and these
};

class Balances {
public:
    using Moment = std::chrono::steady_clock::time_point;

    /// How long slurmctld may take from asking for a commitment to listing the job.
    static constexpr std::chrono::seconds grace{3};

    /// Charges must arrive with the runs that they settle, or a run would count twice or never.
    void set_funds(const FundsByBudget& changed, std::optional<Settled> settled = std::nullopt);
    /// `asked` is a moment before slurmctld was asked. Null says that its list has not changed.
    void set_commitments(std::shared_ptr<const Commitments> listed, Moment asked);

    /// Commits the job's cost if it admits.
    Verdict decide(const Question& question, Moment now);
    /// For a commitment whose verdict never reached the plugin.
    void withdraw(const std::string& commitment);

    [[nodiscard]] Review review();

    /// Whether it has heard from both slurmctld and slurmdbd.
    [[nodiscard]] bool is_ready() const;
    [[nodiscard]] ledger::Time settled_until() const;
    [[nodiscard]] std::set<std::string> projects() const;
    /// Throws if the commitments are not known yet.
    [[nodiscard]] std::pair<ledger::Funds, Balance> position(const ledger::Budget& budget) const;
    [[nodiscard]] std::optional<Quote> estimate(const std::string& name, std::uint32_t owner) const;

private:
    struct Admitted {
        Newcomer job;
        Moment when;
    };

    /// Slurm asks once for each member of an array, and gets the same answer.
    struct CheckedUpdate {
        PricedUpdate update;
        Verdict verdict;
        Totals extra;
        Moment when;
    };

    struct Estimate {
        std::string name;
        std::uint32_t owner = 0;
        Quote quote;
    };

    Verdict admit(const Submission& submission, Moment now);
    Verdict check_update(const PricedUpdate& update, Moment now);
    [[nodiscard]] CheckedUpdate judge(const PricedUpdate& update, Moment now) const;
    [[nodiscard]] Balance balance(const ledger::Budget& budget) const;
    [[nodiscard]] bool is_settled(const LiveJob& job) const;
    void count_commitments();

    mutable std::mutex mutex_;
    FundsByBudget funds_;
    std::optional<Settled> settled_;
    std::shared_ptr<const Commitments> listed_;
    Moment confirmed_;
    FairShares shares_;

    std::map<std::string, Admitted> admitted_; ///< by their commitments' ids
    std::vector<CheckedUpdate> updates_;
    Totals held_by_started_;
    Totals held_unlisted_;

    std::deque<Estimate> estimates_;
    std::mt19937_64 random_{std::random_device{}()};
};

} // namespace mortise::budget
