// The ledger's one writer. What it writes is in the balances before the call returns.
#pragma once

#include "budget/admission/balances.hpp"
#include "budget/ledger/settlement.hpp"

#include <atomic>

namespace mortise::budget {

class LedgerWriter {
public:
    /// In MariaDB, the ledger's connection must have the lead.
    LedgerWriter(ledger::Ledger ledger, std::shared_ptr<const ShapeIndex> index,
                 Balances& balances);

    /// A connection of the caller's own.
    [[nodiscard]] ledger::Ledger open() const { return {ledger::Database(location_), cluster_}; }

    [[nodiscard]] Prices prices() const;
    void set_site(std::shared_ptr<const ShapeIndex> index);
    void set_overtime(const Overtime& overtime);
    /// Those that have gone keep their places.
    void set_parents(const ledger::Parents& parents);

    /// As one transaction.
    void write(const std::function<void(ledger::Ledger&)>& work, bool dry_run = false);

    /// Returns how many of the runs added to the ledger. With `settled_until`, they must be all
    /// that have ended since then.
    std::size_t settle(const std::vector<ledger::Run>& runs,
                       std::optional<ledger::Time> settled_until = std::nullopt);
    /// The same for runs of which slurmdbd has said nothing.
    std::size_t settle_unreported(const std::vector<ledger::Run>& runs);

    /// Grants start and expire at midnight.
    void follow_calendar();

    /// Call it each second. It steps down for a daemon that wants the lead, unless `is_due`.
    void keep_lead(const std::function<bool()>& is_due);
    /// Whether no other daemon can have the lead at this moment.
    [[nodiscard]] bool leads() const;
    [[nodiscard]] bool has_stepped_down() const { return has_stepped_down_; }

private:
    using Clock = std::chrono::steady_clock;

    std::set<ledger::Budget> transact(const std::function<void()>& work, bool dry_run = false);
    void reckon_anew();
    void publish(const std::set<ledger::Budget>& touched);

    ledger::Location location_;
    std::string cluster_;
    Balances* balances_;
    std::atomic<Clock::time_point> confirmed_;
    std::atomic<bool> has_stepped_down_ = false;

    mutable std::mutex prices_mutex_; ///< apart, so that asking never waits for the disk
    Prices prices_;

    std::mutex mutex_;
    ledger::Ledger ledger_;
    ledger::Tariffs tariffs_;
    std::optional<ledger::Reckoning> reckoning_;
    std::shared_ptr<const ledger::AllFunds> published_;
    std::optional<Settled> reported_;
    std::map<ledger::RunKey, ledger::Run> unreported_; ///< that have been charged
};

} // namespace mortise::budget
