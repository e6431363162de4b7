#include "budget/admission/ledger_writer.hpp"

namespace mortise::budget {

using ledger::Ledger;

LedgerWriter::LedgerWriter(std::filesystem::path file, std::shared_ptr<const ShapeIndex> index,
                           Balances& balances)
    : file_(std::move(file)), balances_(&balances), ledger_(open()) {
    set_site(std::move(index));
}

Prices LedgerWriter::prices() const {
    const std::scoped_lock lock(prices_mutex_);
    return prices_;
}

void LedgerWriter::set_site(std::shared_ptr<const ShapeIndex> index) {
    const std::scoped_lock lock(mutex_);
    ledger_.transact([&] { adopt_tariff(ledger_, index->site(), ledger::now()); });
    {
        const std::scoped_lock inner(prices_mutex_);
        prices_.index = std::move(index);
    }
    today_ = ledger::day_of(ledger::now());
    balances_->set_funds(funds_of(ledger_.budgets()));
}

void LedgerWriter::set_overtime(const Overtime& overtime) {
    const std::scoped_lock lock(prices_mutex_);
    prices_.overtime = overtime;
}

FundsByBudget LedgerWriter::funds_of(const std::set<ledger::Budget>& budgets) const {
    const auto index = prices().index;
    FundsByBudget funds;
    for (const ledger::Budget& budget : budgets)
        if (const Pool* pool = index->site().find_pool(budget.pool))
            funds[budget] = ledger_.funds(budget, ledger::day_of(ledger::now()), pool->half_life);
    return funds;
}

void LedgerWriter::write(const std::function<void(Ledger&)>& work, bool dry_run) {
    const std::scoped_lock lock(mutex_);
    balances_->set_funds(funds_of(ledger_.transact([&] { work(ledger_); }, dry_run)));
}

std::size_t LedgerWriter::settle(const std::vector<ledger::Run>& runs,
                                 std::optional<ledger::Time> settled_until) {
    const std::scoped_lock lock(mutex_);
    std::size_t charged = 0;
    const auto touched = ledger_.transact([&] {
        ledger::Settlement settlement(ledger_, tariffs_, prices().overtime);
        for (const ledger::Run& run : runs)
            charged += settlement.charge(run, ledger::now()) ? 1U : 0U;
        if (settled_until && *settled_until != ledger_.mark(Ledger::Mark::settled_until))
            ledger_.set_mark(Ledger::Mark::settled_until, *settled_until);
    });
    std::optional<Settled> settled;
    if (settled_until) {
        settled.emplace(Settled{*settled_until});
        for (const ledger::Run& run : runs)
            settled->recent.insert(run.key);
    }
    balances_->set_funds(funds_of(touched), std::move(settled));
    return charged;
}

void LedgerWriter::follow_calendar() {
    const std::scoped_lock lock(mutex_);
    if (const ledger::Day day = ledger::day_of(ledger::now()); day != today_) {
        balances_->set_funds(funds_of(ledger_.budgets()));
        today_ = day;
    }
}

} // namespace mortise::budget
