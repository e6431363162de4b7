#include "daemon/settler.hpp"

#include "daemon/repeater.hpp"
#include "slurm/client/limits.hpp"

namespace mortise::mortised {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto pause_after_error = 3s;
/// After an outage, a run's start may reach slurmdbd some seconds after its end.
constexpr auto time_for_stragglers = 15s;
constexpr ledger::Time overlap = 60;
constexpr ledger::Time one_day = 24L * 3600;
constexpr ledger::Time longest_stride = 16 * one_day;

} // namespace

Settler::Settler(budget::LedgerWriter& writer, budget::Balances& balances)
    : writer_(&writer), balances_(&balances),
      settled_until_(writer.open().mark(ledger::Ledger::Mark::settled_until)),
      look_back_at_(Clock::now() + 1h) {
    for (const ledger::Time time : writer.open().suspensions())
        watched_[{time, 0}] = ledger::now();
}

void Settler::report(const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    progress_ = progress;
    if (!thread_.joinable())
        thread_ = repeat(pause_after_error, [this](const std::stop_token& stop) {
            if (!accounting_)
                accounting_.emplace();
            follow_accounts(*accounting_);
            scan(*accounting_, stop);
        });
}

void Settler::follow_accounts(const slurm::Accounting& accounting) {
    if (balances_->has_met_new_account() || Clock::now() > read_tree_at_) {
        read_tree_at_ = {};
        writer_->set_parents(accounting.parents());
        read_tree_at_ = Clock::now() + 1min;
    }
    balances_->set_qos_priorities(slurm::qos_priorities());
}

/// They are kept in the ledger, since such a job may end while the daemon is down.
void Settler::watch(const std::set<Suspension>& suspensions, ledger::Time now) {
    auto watched = watched_;
    for (const Suspension& suspension : suspensions)
        watched[suspension] = now;
    std::erase_if(watched,
                  [&](const auto& entry) { return entry.second + overlap < settled_until_; });
    const auto times_of = [](const auto& map) {
        std::set<ledger::Time> times;
        for (const auto& entry : map)
            times.insert(entry.first.first);
        return times;
    };
    if (times_of(watched) != times_of(watched_))
        writer_->write([&](ledger::Ledger& ledger) { ledger.set_suspensions(times_of(watched)); });
    watched_ = std::move(watched);
}

void Settler::scan(const slurm::Accounting& accounting, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto [now, delivered, suspensions] = progress_;
    lock.unlock();
    watch(suspensions, now);

    ledger::Time first = std::min(settled_until_, now) - overlap;
    const bool looks_back = Clock::now() > look_back_at_;
    if (looks_back)
        first -= one_day;
    // A day at a time, so that no reply is huge, but in longer strides while nothing ran.
    for (ledger::Time stride = one_day; first + 2 * one_day < now && !stop.stop_requested();) {
        const ledger::Time last = std::min(first + stride, now - one_day);
        const std::vector<ledger::Run> past = accounting.runs(std::exchange(first, last), last);
        writer_->settle(past);
        stride = past.empty() ? std::min(2 * stride, longest_stride) : one_day;
    }
    if (stop.stop_requested())
        return;

    std::vector<ledger::Run> runs = accounting.runs(first, now + overlap);
    std::set<ledger::Time> backdated;
    for (const auto& [suspension, last_seen] : watched_)
        if (suspension.first < first && !suspensions.contains(suspension))
            backdated.insert(suspension.first);
    for (const ledger::Time time : backdated)
        std::ranges::move(accounting.runs(time, time + 1), std::back_inserter(runs));
    const bool advances = Clock::now() > advance_at_;
    const ledger::Time until = advances && next_until_ > 0 ? next_until_ : settled_until_;
    if (const std::size_t charged = writer_->settle(runs, until); charged > 0)
        spdlog::debug("charged {} runs", charged);
    settled_until_ = until;
    if (advances) {
        next_until_ = delivered;
        advance_at_ = Clock::now() + time_for_stragglers;
    }
    if (looks_back)
        look_back_at_ = Clock::now() + 1h;
}

} // namespace mortise::mortised
