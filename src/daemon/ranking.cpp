#include "daemon/ranking.hpp"

#include "slurm/queue_watch.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds time_for_changes{500}; // the rest are made in later rounds

} // namespace

void Ranking::update(const ShapeIndex& index, const QueueState& state, bool has_changed,
                     Standings standings) {
    if (!has_changed && standings == standings_)
        return;
    standings_ = std::move(standings);
    const std::vector<FactorChange> changes = ranker_.changes(index, state, standings_);
    const auto deadline = Clock::now() + time_for_changes;
    for (const FactorChange& change : changes) {
        spdlog::debug("job {} gets the site factor {}", change.job, change.factor);
        slurm::change_factor(change);
        if (Clock::now() > deadline)
            break;
    }
}

} // namespace mortise::mortised
