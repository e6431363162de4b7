#include "daemon/ranking.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto shortest_pause = 1000ms;
constexpr auto longest_pause = 30'000ms; // well within the life of a heartbeat
constexpr int pause_for_each_wait = 10;  // a slow controller is asked less often
constexpr auto time_for_changes = 500ms; // the rest are made in later rounds

} // namespace

std::chrono::milliseconds Ranking::round(const ShapeIndex& index) {
    const auto start = Clock::now();
    const bool changed = watch_.refresh(index);
    const auto waited = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start);
    if (changed) {
        const std::vector<FactorChange> changes = ranker_.changes(index, watch_.state());
        const auto deadline = Clock::now() + time_for_changes;
        for (const FactorChange& change : changes) {
            spdlog::debug("job {} gets the site factor {}", change.job, change.factor);
            slurm::change_factor(change);
            if (Clock::now() > deadline)
                break;
        }
    }
    // One slow answer may be a burst of job starts, after which devices are most in need of work.
    const auto usual_wait = std::min(waited, std::exchange(last_wait_, waited));
    const auto pause = std::clamp(pause_for_each_wait * usual_wait, shortest_pause, longest_pause);
    if (pause > shortest_pause)
        spdlog::debug("slurmctld took {} ms, and is left alone for {}", waited.count(),
                      pause.count());
    return pause;
}

} // namespace mortise::mortised
