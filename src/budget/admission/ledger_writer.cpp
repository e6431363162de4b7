#include "budget/admission/ledger_writer.hpp"

#include "budget/ledger/lead.hpp"

namespace mortise::budget {

using ledger::Ledger;

LedgerWriter::LedgerWriter(Ledger ledger, std::shared_ptr<const ShapeIndex> index,
                           Balances& balances)
    : location_(ledger.database().location()), cluster_(ledger.cluster()), balances_(&balances),
      ledger_(std::move(ledger)) {
    set_site(std::move(index));
    keep_lead([] { return true; });
}

Prices LedgerWriter::prices() const {
    const std::scoped_lock lock(prices_mutex_);
    return prices_;
}

std::set<ledger::Budget> LedgerWriter::transact(const std::function<void()>& work, bool dry_run) {
    if (has_stepped_down_)
        throw Error("another mortised has taken over the ledger: try again");
    return ledger_.transact(work, dry_run);
}

void LedgerWriter::reckon_anew() {
    ledger::Reckoning fresh(ledger_, prices().index->site().pools, ledger::day_of(ledger::now()));
    fresh.update(ledger_.budgets());
    reckoning_ = std::move(fresh);
    published_.reset();
    publish({});
}

void LedgerWriter::publish(const std::set<ledger::Budget>& touched) {
    try {
        reckoning_->update(touched);
    } catch (const ledger::DatabaseFailure&) {
        has_stepped_down_ = true; // its balances would lack what it has written
        throw;
    }
    if (!touched.empty() || !published_)
        published_ = std::make_shared<const ledger::AllFunds>(reckoning_->funds());
    std::optional<Settled> settled = reported_;
    if (settled)
        for (const auto& [key, run] : unreported_)
            settled->recent.emplace(key, run.ended);
    balances_->set_funds(published_, std::move(settled));
}

void LedgerWriter::set_site(std::shared_ptr<const ShapeIndex> index) {
    const std::scoped_lock lock(mutex_);
    const auto copies = std::filesystem::path(index->site().daemon.state) / "tariffs";
    transact([&] {
        exchange_tariffs(ledger_, copies);
        adopt_tariff(ledger_, index->site(), ledger::now());
        exchange_tariffs(ledger_, copies);
    });
    {
        const std::scoped_lock inner(prices_mutex_);
        prices_.index = std::move(index);
    }
    reckon_anew();
}

void LedgerWriter::set_overtime(const Overtime& overtime) {
    const std::scoped_lock lock(prices_mutex_);
    prices_.overtime = overtime;
}

void LedgerWriter::set_parents(const ledger::Parents& parents) {
    const std::scoped_lock lock(mutex_);
    const ledger::AllFunds& funds = reckoning_->funds();
    ledger::Parents changed;
    bool has_moved = false;
    for (const auto& [project, parent] : parents)
        if (const std::string* known = funds.tree->parent(project);
            known == nullptr || *known != parent) {
            changed[project] = parent;
            const auto first = funds.by_budget.lower_bound({project});
            has_moved = has_moved || known != nullptr ||
                        (first != funds.by_budget.end() && first->first.project == project);
        }
    if (changed.empty())
        return;
    transact([&] {
        for (const auto& [project, parent] : changed)
            ledger_.set_parent(project, funds.today, parent);
    });
    if (has_moved) {
        reckon_anew();
        return;
    }
    reckoning_->read_tree();
    published_.reset();
    publish({});
}

void LedgerWriter::write(const std::function<void(Ledger&)>& work, bool dry_run) {
    const std::scoped_lock lock(mutex_);
    publish(transact([&] { work(ledger_); }, dry_run));
}

std::size_t LedgerWriter::settle(const std::vector<ledger::Run>& runs,
                                 std::optional<ledger::Time> settled_until) {
    const std::scoped_lock lock(mutex_);
    std::size_t charged = 0;
    const auto touched = transact([&] {
        ledger::Settlement settlement(ledger_, tariffs_, prices().overtime);
        for (const ledger::Run& run : runs)
            charged += settlement.charge(run, ledger::now()) ? 1U : 0U;
        if (settled_until && *settled_until != ledger_.mark(Ledger::Mark::settled_until))
            ledger_.set_mark(Ledger::Mark::settled_until, *settled_until);
    });
    if (settled_until) {
        reported_.emplace(Settled{*settled_until});
        for (const ledger::Run& run : runs)
            reported_->recent.emplace(run.key, run.ended);
        std::erase_if(unreported_,
                      [&](const auto& entry) { return entry.second.ended < *settled_until; });
    }
    publish(touched);
    return charged;
}

std::size_t LedgerWriter::settle_unreported(const std::vector<ledger::Run>& runs) {
    const std::scoped_lock lock(mutex_);
    const auto is_new = [&](const ledger::Run& run) { return !unreported_.contains(run.key); };
    if (std::ranges::none_of(runs, is_new))
        return 0;
    std::size_t charged = 0;
    const auto touched = transact([&] {
        ledger::Settlement settlement(ledger_, tariffs_, prices().overtime);
        for (const ledger::Run& run : runs)
            charged += is_new(run) && settlement.charge_unreported(run, ledger::now()) ? 1U : 0U;
    });
    for (const ledger::Run& run : runs)
        unreported_.emplace(run.key, run);
    publish(touched);
    return charged;
}

void LedgerWriter::follow_calendar() {
    const std::scoped_lock lock(mutex_);
    if (ledger::day_of(ledger::now()) != reckoning_->funds().today)
        reckon_anew();
}

void LedgerWriter::keep_lead(const std::function<bool()>& is_due) {
    if (!location_.server || has_stepped_down_)
        return;
    std::unique_lock lock(mutex_);
    try {
        const auto asked = Clock::now();
        const bool is_wanted = is_lead_wanted(ledger_.database());
        confirmed_ = asked;
        if (!is_wanted)
            return;
    } catch (const ledger::DatabaseFailure&) {
        has_stepped_down_ = true;
        throw;
    }
    lock.unlock();
    if (is_due())
        return;
    has_stepped_down_ = true;
    lock.lock();
    give_up_lead(ledger_.database());
}

bool LedgerWriter::leads() const {
    return !has_stepped_down_ &&
           (!location_.server || Clock::now() < confirmed_.load() + ledger::lead_patience);
}

} // namespace mortise::budget
