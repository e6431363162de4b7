// The ledger's one writer. What it writes is in the treasury before the call returns.
#pragma once

#include "budget/admission/balances.hpp"
#include "budget/ledger/settlement.hpp"

namespace mortise::budget {

class LedgerWriter {
public:
    LedgerWriter(std::filesystem::path file, std::shared_ptr<const ShapeIndex> index,
                 Balances& balances);

    /// A connection of the caller's own.
    [[nodiscard]] ledger::Ledger open() const { return {file_, ledger::now()}; }
    [[nodiscard]] const std::filesystem::path& file() const { return file_; }

    [[nodiscard]] Prices prices() const;
    void set_site(std::shared_ptr<const ShapeIndex> index);
    void set_overtime(const Overtime& overtime);

    /// As one transaction.
    void write(const std::function<void(ledger::Ledger&)>& work, bool dry_run = false);

    /// Returns how many of the runs added to the ledger. With `settled_until`, they must be all
    /// that have ended since then.
    std::size_t settle(const std::vector<ledger::Run>& runs,
                       std::optional<ledger::Time> settled_until = std::nullopt);

    /// Grants start and expire at midnight.
    void follow_calendar();

private:
    [[nodiscard]] FundsByBudget funds_of(const std::set<ledger::Budget>& budgets) const;

    std::filesystem::path file_;
    Balances* balances_;

    mutable std::mutex prices_mutex_; ///< apart, so that asking never waits for the disk
    Prices prices_;

    std::mutex mutex_;
    ledger::Ledger ledger_;
    ledger::Tariffs tariffs_;
    ledger::Day today_;
};

} // namespace mortise::budget
