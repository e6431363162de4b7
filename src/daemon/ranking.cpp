#include "daemon/ranking.hpp"

#include "slurm/queue_watch.hpp"

namespace mortise::mortised {

void Ranking::update(const ShapeIndex& index, const QueueState& state, bool has_changed,
                     Standings standings) {
    if (!has_changed && is_done_ && standings == standings_)
        return;
    standings_ = std::move(standings);
    is_done_ =
        updates_.make(ranker_.changes(index, state, standings_), [](const FactorChange& change) {
            spdlog::debug("job {} gets the site factor {}", change.job, change.factor);
            return slurm::change_factor(change);
        });
}

} // namespace mortise::mortised
