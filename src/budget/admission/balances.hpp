// What each project has available at this moment. All of it is in memory, and any thread may ask:
// no call waits for a disk, slurmdbd or slurmctld.
#pragma once

#include "budget/admission/admission.hpp"
#include "budget/admission/funding_line.hpp"

#include <deque>
#include <mutex>
#include <random>

namespace mortise::budget {

/// The runs that have been charged.
struct Settled {
    ledger::Time until = 0;                        ///< all that ended before
    std::map<ledger::RunKey, ledger::Time> recent; ///< and these, with their ends
};

/// The funds, and what jobs have of them, at one moment.
struct Position {
    Headroom room;
    Totals held;
    Totals wanted; ///< by the jobs that wait for funds
};

class Balances {
public:
    using Moment = std::chrono::steady_clock::time_point;

    /// How long slurmctld may take from asking for a commitment to listing the job.
    static constexpr std::chrono::seconds grace{3};

    /// Charges must arrive with the runs that they settle, or a run would count twice or never.
    void set_funds(std::shared_ptr<const ledger::AllFunds> funds,
                   std::optional<Settled> settled = std::nullopt);
    /// `asked` is a moment before slurmctld was asked. Null says that its list has not changed.
    void set_commitments(std::shared_ptr<const Commitments> listed, Moment asked);
    void set_qos_priorities(QosPriorities priorities);

    /// Commits the job's cost if it may go on.
    Verdict decide(const Question& question, Moment now);

    /// It releases no job on funds that another still has.
    [[nodiscard]] Review review();

    /// Whether it has heard from both slurmctld and slurmdbd.
    [[nodiscard]] bool is_ready() const;
    /// Whether a job's accounts have differed from the tree, since the last call.
    bool has_met_new_account();
    [[nodiscard]] ledger::Time settled_until() const;
    [[nodiscard]] std::shared_ptr<const ledger::AllFunds> funds() const;
    [[nodiscard]] std::set<std::string> projects() const;
    /// These two throw if the commitments are not known yet.
    [[nodiscard]] Position position() const;
    /// Of the jobs that have started, only those that are still to be charged.
    void visit_commitments(const std::function<void(const Commitment&)>& visit) const;
    /// Those that ended before `time`, and are not charged. One that vanished before this
    /// slurmctld was in charge is left out: a crash has lost it, and its user has had nothing.
    [[nodiscard]] std::vector<ledger::Run> unreported_runs(ledger::Time time,
                                                           ledger::Time controller_since) const;
    [[nodiscard]] std::optional<Quote> estimate(const std::string& name, std::uint32_t owner) const;

private:
    /// A job that no list shows as it is.
    struct Recent {
        Totals cost;
        Moment when;
        bool waits = false; ///< for funds
    };

    struct Estimate {
        std::string name;
        std::uint32_t owner = 0;
        Quote quote;
    };

    Verdict admit(const Submission& submission, Moment now);
    Verdict launch(const Launch& launch, Moment now);
    void learn_accounts(const std::string& project, const std::vector<std::string>& above);
    void must_have_list() const;
    [[nodiscard]] bool is_settled(const LiveJob& job) const;
    [[nodiscard]] Totals held_by_listed(const ledger::RunKey& key) const;
    void recount();

    mutable std::mutex mutex_;
    std::shared_ptr<const ledger::AllFunds> funds_ = std::make_shared<const ledger::AllFunds>();
    std::optional<Settled> settled_;
    std::shared_ptr<const Commitments> listed_;
    std::shared_ptr<const FairShares> shares_ = std::make_shared<const FairShares>();
    QosPriorities qos_priorities_;
    bool has_met_new_account_ = false;

    std::map<std::string, Recent> admitted_;    ///< by their commitments' ids
    std::map<ledger::RunKey, Recent> launched_; ///< with the most that each was admitted for
    std::map<std::uint32_t, Cost> components_;  ///< so far, of each owner's last job
    Totals claims_;

    // Made by `recount`. A launch answers only to what has started, since that alone must be paid.
    Totals held_;
    Headroom beside_started_;
    Headroom beside_launched_;
    Headroom committed_;
    Headroom behind_line_;

    std::deque<Estimate> estimates_;
    std::mt19937_64 random_{std::random_device{}()};
};

} // namespace mortise::budget
