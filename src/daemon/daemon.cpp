#include "daemon/daemon.hpp"

#include "site/site_file.hpp"
#include "slurm/common/site_search.hpp"
#include "util/error.hpp"

#include <malloc.h>
#include <unistd.h>

#include <csignal>

namespace mortise::mortised {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
namespace fs = std::filesystem;

constexpr auto shortest_pause = 1000ms;
constexpr auto longest_pause = 30'000ms; // well within the life of a heartbeat
constexpr auto pause_after_failure = 2000ms;
constexpr auto pause_while_starting = 100ms;
constexpr auto pause_while_standing_by = 500ms;
constexpr auto pause_with_line = 250ms; // funds that come free should not lie idle
constexpr auto prompt_answer = 100ms;
constexpr int pause_for_each_delay = 30; // a slow controller is asked less often

Descriptor claim_state(const fs::path& folder) {
    fs::create_directories(folder);
    Descriptor lock = try_lock(folder / "lock");
    if (!lock)
        throw Error("another mortised is using {}: stop that one first", folder.string());
    write_file(folder / "pid", fmt::format("{}\n", getpid()));
    return lock;
}

std::shared_ptr<const ShapeIndex> read_site(const fs::path& file, FileWatch& watch) {
    watch.has_changed(file); // first, so that a change while it is read is seen later
    return std::make_shared<const ShapeIndex>(load_site(file));
}

} // namespace

Daemon::Daemon(const fs::path& conf, const std::string& metrics_address)
    : controller_(conf), site_file_(slurm::find_site()), index_(read_site(site_file_, site_watch_)),
      lock_(claim_state(index_->site().daemon.state)), heartbeat_(index_->site().daemon.state) {
    if (index_->site().has_budgets())
        slurm::check_accounting(index_->site());
    take_turn();
    if (!metrics_address.empty())
        metrics_.emplace(metrics_address, index_);
}

void Daemon::run() {
    spdlog::info("started, with {}", site_file_.string());
    while (true) {
        auto pause = pause_after_failure;
        if (!take_turn()) {
            pause = pause_while_standing_by;
            heartbeat_.beat();
        } else if (!failures_.attempt([&] { pause = round(); })) {
            watch_.forget();
        }
        if (metrics_)
            metrics_->update(index_, budgets_
                                         ? budget_metrics(index_->site(), budgets_->balances(),
                                                          std::chrono::floor<std::chrono::seconds>(
                                                              Clock::now() - started_))
                                         : status::Exposition{});
        wait_for_input({&signals_.descriptor()}, pause);
        const auto signal = signals_.take_stop();
        if (signal && signal->ssi_signo != SIGHUP)
            break;
        if (signal || site_watch_.has_changed(site_file_))
            reload();
    }
    heartbeat_.stop();
    spdlog::info("stopped");
}

bool Daemon::take_turn() {
    if (budgets_ && budgets_->has_stepped_down()) {
        spdlog::warn("no longer writing the ledger");
        budgets_.reset();
        return false; // for long enough that the other daemon comes first
    }
    if (budgets_ || !index_->site().has_budgets())
        return true;
    try {
        if (auto ledger = standby_.try_to_lead(index_->site().daemon)) {
            budgets_.emplace(index_, std::move(*ledger));
            watch_.forget();
            started_ = Clock::now();
        }
    } catch (const ledger::DatabaseFailure& failure) {
        if (index_->site().daemon.database.empty())
            throw;
        spdlog::warn("{}; trying again", failure.what());
    }
    return budgets_.has_value();
}

std::chrono::milliseconds Daemon::round() {
    const auto begun = Clock::now();
    if (budgets_ && budgets_->prepare())
        watch_.forget();
    if (budgets_)
        follow_queues();
    const auto start = Clock::now();
    const bool changed = watch_.refresh(*index_);
    const auto waited = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start);
    // Slurm's reply and our lists cannot reuse each other's room, so each gives its own back.
    if (changed)
        malloc_trim(0);
    auto standings = budgets_ ? budgets_->review(watch_) : Standings{};
    if (standings) {
        if (index_->site().needs_daemon()) // or it runs for its metrics alone
            site_factors_.update(*index_, watch_.state(), changed, std::move(*standings));
        heartbeat_.beat();
    }
    if (changed)
        malloc_trim(0);
    // One slow answer may be a burst of job starts, after which devices are most in need of work.
    const auto usual_wait = std::min(waited, std::exchange(last_wait_, waited));
    const bool is_starting = !standings && Clock::now() < started_ + 5s;
    if (!standings && !is_starting && std::exchange(logged_start_, started_) != started_)
        spdlog::info("admitting no job until the runs that slurmdbd has are charged");
    const auto pause = std::min(
        longest_pause, (is_starting ? pause_while_starting : shortest_pause) +
                           pause_for_each_delay * std::max(0ms, usual_wait - prompt_answer));
    if (budgets_ && budgets_->has_line())
        return std::min(pause,
                        std::max(pause_with_line, 10 * std::chrono::ceil<std::chrono::milliseconds>(
                                                           Clock::now() - begun)));
    if (pause > shortest_pause)
        spdlog::debug("slurmctld took {} ms, and is left alone for {}", waited.count(),
                      pause.count());
    return pause;
}

void Daemon::follow_queues() {
    if (!watch_.refresh_queues())
        return;
    if (Site live = following(index_->site(), watch_.queues()); live != index_->site()) {
        index_ = std::make_shared<const ShapeIndex>(std::move(live));
        budgets_->set_site(index_);
    }
}

void Daemon::reload() {
    try {
        const auto index = read_site(site_file_, site_watch_);
        if (index->site().daemon != index_->site().daemon)
            throw Error("{}: a change to [daemon] needs a restart", site_file_.string());
        if (!index->site().has_budgets())
            budgets_.reset();
        else if (budgets_)
            budgets_->set_site(index);
        else
            slurm::check_accounting(index->site());
        index_ = index;
        watch_.forget();
        spdlog::info("reloaded {}", site_file_.string());
    } catch (const std::exception& failure) {
        spdlog::error("{}; keeping the old site", failure.what());
    }
}

} // namespace mortise::mortised
